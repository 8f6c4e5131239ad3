#include "model_builder.hpp"

#include <algorithm>

namespace drft::demo {
namespace {

constexpr Vec3 bark = {0.13F, 0.085F, 0.05F};

struct Leaves {
    Vec3 dark, light;
    float size;
    float cover; ///< Their area over that of the clump's surface.
};
constexpr Leaves citrus = {{0.035F, 0.11F, 0.02F}, {0.2F, 0.33F, 0.04F}, 0.11F, 1.1F};
constexpr Leaves boxwood = {{0.035F, 0.1F, 0.02F}, {0.13F, 0.24F, 0.04F}, 0.07F, 0.8F};
constexpr Leaves blossom = {{0.42F, 0.02F, 0.16F}, {0.85F, 0.12F, 0.4F}, 0.09F, 0.9F};
constexpr Leaves geranium = {{0.5F, 0.02F, 0.015F}, {0.9F, 0.12F, 0.05F}, 0.05F, 0.6F};
constexpr Leaves needles = {{0.02F, 0.06F, 0.02F}, {0.09F, 0.17F, 0.04F}, 0.17F, 0.9F};

/// An ellipsoid of leaves round a dark core. They are lit as the whole is, which keeps it soft.
void add_clump(ModelBuilder& model, Vec3 centre, Vec3 radii, const Leaves& leaves) {
    const float r = radii.x * 0.8F, h = radii.y * 0.8F;
    model.lathe(MaterialId::foliage, centre, {{0, -h}, {0.7F * r, -0.7F * h}, {r, 0}, {0.7F * r, 0.7F * h}, {0, h}},
                citrus.dark, 7);
    std::vector<Vec3> positions, normals, colors;
    std::vector<std::uint32_t> indices;
    const auto count = static_cast<std::uint32_t>(11 * radii.x * radii.y * leaves.cover / (leaves.size * leaves.size));
    for (std::uint32_t leaf = 0; leaf < count; ++leaf) {
        const Vec3 out = model.random_direction(), facing = normalize(out + model.random_direction() * 0.75F);
        const Vec3 at = centre + out * radii * model.random(0.8F, 1.1F);
        const Vec3 along = normalize(cross(facing, model.random_direction())) * leaves.size,
                   across = cross(facing, along) * 0.55F;
        positions.insert(positions.end(), {at + along, at + across, at - along, at - across});
        normals.insert(normals.end(), 4, normalize(out + facing + up * 0.5F));
        colors.insert(colors.end(), 4, mix(leaves.dark, leaves.light, model.random(0, 0.7F) + 0.15F * (out.y + 1)));
        for (const std::uint32_t corner : {0U, 1U, 2U, 0U, 2U, 3U}) indices.push_back(4 * leaf + corner);
    }
    model.mesh(MaterialId::foliage, positions, normals, colors, indices);
}

void add_bush(ModelBuilder& model, Vec3 centre, float radius, const Leaves& leaves) {
    add_clump(model, centre, {radius, radius, radius}, leaves);
}

void add_pot(ModelBuilder& model, Vec3 foot, const Leaves& leaves) {
    model.set_frame(foot);
    model.lathe(MaterialId::plaster, {},
                {{0.2F, 0}, {0.34F, 0.3F}, {0.33F, 0.5F}, {0.38F, 0.52F}, {0.38F, 0.6F}, {0, 0.56F}},
                terracotta * 1.25F);
    add_bush(model, up * 0.85F, 0.38F, boxwood);
    add_bush(model, up * 0.9F, 0.42F, leaves);
}

/// Flags on a sagging line.
void add_bunting(ModelBuilder& model, Vec3 from, Vec3 to) {
    constexpr Vec3 colors[] = {{0.75F, 0.08F, 0.05F}, {0.9F, 0.62F, 0.08F}, {0.05F, 0.3F, 0.5F}, {0.85F, 0.8F, 0.7F}};
    const int count = static_cast<int>(length(to - from) / 0.5F);
    const auto at = [&](int step) {
        const float t = static_cast<float>(step) / static_cast<float>(count);
        return mix(from, to, t) - up * (0.2F * length(to - from) * t * (1 - t));
    };
    for (int i = 0; i < count; ++i) {
        const Vec3 a = at(i), next = at(i + 1), b = mix(a, next, 0.7F);
        const Vec3 tip = mix(a, b, 0.5F) + Vec3{0, -0.42F, model.random(-0.12F, 0.12F)};
        model.rod(MaterialId::matte, a, next, 0.01F, 0.01F, bark, 3);
        model.triangle(MaterialId::matte, a, b, tip, colors[i % 4]);
        model.triangle(MaterialId::matte, b, a, tip, colors[i % 4]);
    }
}

/// A knoll under the buildings, a valley round it, and hills beyond.
float land_height(Vec3 at) {
    const float away = length(Vec3{at.x + 4, 0, at.z + 4});
    const float hills = std::clamp((away - 70) / 110, 0.0F, 1.0F);
    const auto swell = [&](float size, int layer) {
        return smooth_noise(at.x / size + 50, at.z / size + 50, 1000, layer);
    };
    return -2 - 9 * std::clamp((away - 26) / 45, 0.0F, 1.0F) + 1.5F * swell(14, 60) +
           hills * (6 + 34 * swell(60, 61) + 7 * swell(21, 62));
}

} // namespace

void add_orange_tree(ModelBuilder& model, Vec3 foot) {
    model.set_frame(foot);
    model.lathe(MaterialId::plaster, {},
                {{1.1F, 0}, {1.1F, 0.32F}, {1.16F, 0.34F}, {1.16F, 0.42F}, {0.92F, 0.42F}, {0.92F, 0.3F}}, limestone,
                20);
    model.lathe(MaterialId::ground, {}, {{0.93F, 0.33F}, {0, 0.4F}}, {0.09F, 0.13F, 0.035F});
    const Vec3 fork = {0.08F, 1.6F, 0};
    model.rod(MaterialId::matte, {}, fork, 0.16F, 0.1F, bark);
    for (int bough = 0; bough < 7; ++bough) {
        const Vec3 end =
            bough == 0 ? up * 3.35F : heading(static_cast<float>(bough) / 6) * 0.85F + up * model.random(2.35F, 2.9F);
        const float radius = model.random(0.62F, 0.85F);
        model.rod(MaterialId::matte, fork - up * 0.1F, end, 0.07F, 0.03F, bark);
        add_bush(model, end, radius, citrus);
        for (int fruit = 0; fruit < 9; ++fruit)
            model.ball(MaterialId::foliage, end + model.random_direction() * radius * 1.04F, 0.06F,
                       {0.95F, 0.33F, 0.02F});
    }
}

void add_cypress(ModelBuilder& model, Vec3 foot, float height, float leaf_size) {
    model.set_frame(foot);
    model.rod(MaterialId::matte, -up, up * (0.2F * height), 0.18F, 0.14F, bark);
    Leaves leaves = needles;
    leaves.size = leaf_size;
    add_clump(model, up * (0.38F * height), Vec3{0.105F, 0.31F, 0.105F} * height, leaves);
    add_clump(model, up * (0.68F * height), Vec3{0.062F, 0.3F, 0.062F} * height, leaves);
}

void add_fountain(ModelBuilder& model) {
    constexpr Vec3 spray = {0.75F, 0.88F, 0.95F};
    model.set_frame({});
    model.lathe(MaterialId::plaster, {}, {{3.7F, 0}, {3.65F, 0.02F}, {3.35F, 0.02F}}, mix(limestone, terracotta, 0.6F),
                48);
    model.lathe(
        MaterialId::plaster, {},
        {{3, 0}, {3, 0.14F}, {2.6F, 0.14F}, {2.55F, 0.55F}, {2.68F, 0.6F}, {2.68F, 0.7F}, {2.3F, 0.7F}, {2.3F, 0.4F}},
        limestone, 48);
    model.lathe(MaterialId::paving, {}, {{2.31F, 0.55F}, {2.3F, 0.2F}, {0, 0.2F}}, {0.12F, 0.55F, 0.6F}, 48);
    model.lathe(MaterialId::plaster, {},
                {{0.6F, 0.2F},
                 {0.55F, 0.7F},
                 {0.26F, 0.9F},
                 {0.34F, 1.15F},
                 {0.22F, 1.45F},
                 {0.8F, 1.58F},
                 {1.15F, 1.8F},
                 {1.2F, 1.9F},
                 {1.08F, 1.9F},
                 {0.2F, 1.7F},
                 {0.2F, 2.1F},
                 {0.11F, 2.5F},
                 {0.45F, 2.62F},
                 {0.58F, 2.8F},
                 {0.1F, 2.76F},
                 {0.15F, 3},
                 {0, 3.3F}},
                limestone, 24);
    model.lathe(MaterialId::water, {}, {{2.31F, 0.56F}, {0, 0.56F}}, {0.05F, 0.35F, 0.4F}, 48);
    model.lathe(MaterialId::water, {}, {{1.08F, 1.88F}, {0, 1.88F}}, {0.05F, 0.35F, 0.4F}, 24);
    for (int jet = 0; jet < 12; ++jet) {
        const Vec3 out = heading(static_cast<float>(jet) / 12);
        const auto at = [&](int step) {
            const float t = static_cast<float>(step) / 6;
            return out * (1.17F + 0.6F * t) + up * (1.88F - 1.33F * t * t);
        };
        for (int step = 0; step < 6; ++step)
            model.rod(MaterialId::matte, at(step), at(step + 1), 0.013F, 0.013F, spray, 4);
        model.lathe(MaterialId::matte, at(6), {{0.13F, 0.01F}, {0.04F, 0.03F}, {0, 0.1F}}, spray, 7);
    }
}

void add_garden(ModelBuilder& model) {
    add_fountain(model);
    for (const Vec3 foot : {Vec3{-7.2F, 0, -5.6F}, {6.6F, 0, -6.2F}, {-7.4F, 0, 10}}) add_orange_tree(model, foot);
    for (const float x : {-9.0F, -5.0F, 4.6F})
        add_cypress(model, {x, terrace_height, -12.4F - x * x / 40}, 6.5F, 0.11F);
    for (int i = 0; i < 7; ++i)
        add_pot(model, {-10.6F, 0, 11.5F - 3 * static_cast<float>(i)}, i % 2 == 0 ? geranium : boxwood);
    for (const Vec3 foot : {Vec3{-2.4F, 0, -4.2F}, {2.4F, 0, -4.2F}, {8.7F, 0, 0.6F}, {11.6F, 0, 4.9F}})
        add_pot(model, foot, geranium);

    model.set_frame({});
    for (const float z : {5.5F, -0.5F, -3.5F}) {
        model.rod(MaterialId::matte, {-11.1F, 0, z + 0.3F}, {-11.2F, 4.2F, z - 0.1F}, 0.05F, 0.03F, bark);
        for (int i = 0; i < 9; ++i) {
            const float aside = model.random(-1.7F, 1.7F), y = 4.5F - model.random() * (1.6F - 0.5F * aside * aside);
            add_bush(model, {-11.15F, y, z + aside}, model.random(0.3F, 0.5F), i % 3 == 0 ? citrus : blossom);
        }
    }
    for (int i = 0; i < 22; ++i) {
        const Vec3 at = {i < 11 ? model.random(-10.5F, -4) : model.random(4, 9), model.random(1.5F, 2.5F), -9.85F};
        add_bush(model, at, model.random(0.3F, 0.5F), i % 3 == 0 ? blossom : citrus);
    }
    add_bunting(model, {-11.2F, 7.2F, -4}, {4.7F, 9.5F, -17.7F});
    add_bunting(model, {-11.2F, 7.2F, -4}, {-4.2F, 3.3F, -4.2F});
}

void add_landscape(ModelBuilder& model) {
    constexpr std::uint32_t rings = 56, spokes = 160;
    std::vector<Vec3> positions, normals, colors;
    std::vector<std::uint32_t> indices;
    for (std::uint32_t ring = 0; ring <= rings; ++ring) {
        for (std::uint32_t spoke = 0; spoke < spokes; ++spoke) {
            Vec3 at = heading(static_cast<float>(spoke) / spokes) * (8 + 3.4F * static_cast<float>(ring));
            at.y = land_height(at);
            positions.push_back(at);
            normals.push_back(
                normalize(Vec3{at.y - land_height(at + Vec3{1, 0, 0}), 1, at.y - land_height(at + Vec3{0, 0, 1})}));
            const float dry = std::clamp(4 * smooth_noise(at.x / 24 + 50, at.z / 24 + 50, 1000, 63) - 1.6F, 0.0F, 1.0F);
            colors.push_back(mix({0.13F, 0.21F, 0.05F}, {0.42F, 0.36F, 0.12F}, dry));
            const std::uint32_t here = ring * spokes + spoke, next = ring * spokes + (spoke + 1) % spokes;
            if (ring < rings)
                indices.insert(indices.end(), {here, next, here + spokes, next, next + spokes, here + spokes});
        }
    }
    model.set_frame({});
    model.mesh(MaterialId::ground, positions, normals, colors, indices);

    for (int tree = 0; tree < 150; ++tree) {
        Vec3 foot = heading(model.random());
        const float away = model.random(38, 170);
        foot = foot * away;
        foot.y = land_height(foot);
        if (tree % 2 == 0) {
            add_cypress(model, foot, model.random(8, 13), 0.3F + away / 200);
            continue;
        }
        model.set_frame(foot);
        add_clump(model, up * 1.6F, Vec3{3, 2.2F, 3} * model.random(0.7F, 1.2F),
                  {citrus.dark, boxwood.light, 0.4F + away / 200, 0.8F});
    }
}

} // namespace drft::demo
