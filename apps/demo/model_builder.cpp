#include "model_builder.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/hash.hpp"

#include <cmath>

namespace drft::demo {

float lattice_value(std::int64_t a, std::int64_t b, std::int64_t c) {
    const auto key = static_cast<std::uint64_t>((a * 65537 + b) * 65539 + c);
    return static_cast<float>(mix_bits(key + 0x9E3779B97F4A7C15) >> 40) / 0x1p24F;
}

float smooth_noise(float x, float y, int period, int layer) {
    const float left = std::floor(x), top = std::floor(y);
    const auto at = [&](int right, int down) {
        return lattice_value((static_cast<int>(left) + right) % period, (static_cast<int>(top) + down) % period, layer);
    };
    const auto blend = [](float a, float b, float t) { return a + (b - a) * t * t * (3 - 2 * t); };
    return blend(blend(at(0, 0), at(1, 0), x - left), blend(at(0, 1), at(1, 1), x - left), y - top);
}

Vec3 heading(float turns) {
    const auto [sine, cosine] = sine_cosine(2 * pi * turns);
    return to_float(DVec3{cosine, 0, sine});
}

void ModelBuilder::set_frame(Vec3 origin, float turns) {
    origin_ = origin;
    right_ = heading(turns);
}

float ModelBuilder::random(float low, float high) {
    return low + (high - low) * lattice_value(0, ++random_count_, 99);
}

Vec3 ModelBuilder::random_direction() {
    const float height = random(-1, 1);
    return heading(random()) * square_root(1 - height * height) + Vec3{0, height, 0};
}

void ModelBuilder::box(MaterialId material, Vec3 low, Vec3 high, Vec3 color) {
    into(material).add_oriented_box(place((low + high) * 0.5F), abs(high - low) * 0.5F, forward(), {color});
}

void ModelBuilder::quad(MaterialId material, Vec3 a, Vec3 b, Vec3 c, Vec3 d, Vec3 color) {
    into(material).add_quad(place(a), place(b), place(c), place(d), {color});
}

void ModelBuilder::triangle(MaterialId material, Vec3 a, Vec3 b, Vec3 c, Vec3 color) {
    const Vec3 normal = normalize(cross(b - a, c - a));
    mesh(material, std::array{a, b, c}, std::array{normal, normal, normal}, std::array{color, color, color},
         std::array{0U, 1U, 2U});
}

void ModelBuilder::rod(MaterialId material, Vec3 from, Vec3 to, float radius, float end_radius, Vec3 color,
                       std::uint32_t segments) {
    into(material).add_tube(std::array{place(from), place(to)}, std::array{radius, end_radius}, {color}, segments);
}

void ModelBuilder::lathe(MaterialId material, Vec3 base, std::initializer_list<Vec2> outline, Vec3 color,
                         std::uint32_t segments) {
    std::vector<Vec3> positions, normals;
    std::vector<std::uint32_t> indices;
    for (const Vec2* low = outline.begin(); low + 1 < outline.end(); ++low) {
        const Vec2 high = low[1];
        const auto first = static_cast<std::uint32_t>(positions.size());
        for (std::uint32_t i = 0; i < segments; ++i) {
            const Vec3 out = heading(static_cast<float>(i) / static_cast<float>(segments));
            positions.insert(positions.end(),
                             {base + out * low->x + Vec3{0, low->y, 0}, base + out * high.x + Vec3{0, high.y, 0}});
            normals.insert(normals.end(), 2, normalize(out * (high.y - low->y) + Vec3{0, low->x - high.x, 0}));
            const std::uint32_t here = first + 2 * i, next = first + 2 * ((i + 1) % segments);
            if (low->x > 0) indices.insert(indices.end(), {here, here + 1, next});
            if (high.x > 0) indices.insert(indices.end(), {next, here + 1, next + 1});
        }
    }
    mesh(material, positions, normals, std::vector(positions.size(), color), indices);
}

void ModelBuilder::mesh(MaterialId material, std::span<const Vec3> positions, std::span<const Vec3> normals,
                        std::span<const Vec3> colors, std::span<const std::uint32_t> indices) {
    const std::vector<float> emissive(positions.size(), material == MaterialId::lamp ? 1.0F : 0.0F);
    const Mesh arrays = {
        .positions = positions, .normals = normals, .colors = colors, .emissive = emissive, .indices = indices};
    into(material).add_oriented_mesh(arrays, origin_, right_, {0, 1, 0}, forward());
}

void ModelBuilder::ball(MaterialId material, Vec3 centre, float radius, Vec3 color) {
    into(material).add_sphere(place(centre), radius, {color}, 7, 2);
}

void ModelBuilder::light(Vec3 position, Vec3 color, float candela, float range) {
    lights_.push_back(
        {.name = "lantern", .position = place(position), .color = color, .intensity = candela, .range = range});
}

} // namespace drft::demo
