// Packs 3D Gaussians into the container's records. One with rotation R and standard deviations S is stored by its
// covariance, (R S) (R S)^T, as six half floats.

#include "bake/scene/splats.hpp"

#include "bake/scene/transform.hpp"
#include "base/internal/half.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace drft::bake_detail {
namespace {

std::uint32_t to_byte(double value) {
    return static_cast<std::uint32_t>(std::round(std::fmin(std::fmax(value, 0.0), 255.0)));
}

std::uint32_t to_halves(double low, double high) {
    const auto clamped_half = [](double value) { return std::uint32_t{to_half(std::clamp(value, -65504.0, 65504.0))}; };
    return clamped_half(low) | clamped_half(high) << 16;
}

void pack_gaussian(const SceneSplat& splat, Vec3 position, const Similarity& root, std::uint32_t* words) {
    for (std::size_t axis = 0; axis < 3; ++axis) words[axis] = std::bit_cast<std::uint32_t>(position[axis]);
    const Vec4 color = splat.color;
    words[3] = to_byte(255.0 * color.x) | to_byte(255.0 * color.y) << 8 | to_byte(255.0 * color.z) << 16 |
               to_byte(255.0 * color.w) << 24;
    const DVec3 deviations = to_double(splat.scale) * root.scale;
    const DMat4 axes = compose(DVec3(), normalize(root.rotation * to_double(splat.rotation)), deviations);
    const auto covariance = [&](std::size_t i, std::size_t j) {
        return (axes.m[i] * axes.m[j] + axes.m[4 + i] * axes.m[4 + j]) + axes.m[8 + i] * axes.m[8 + j];
    };
    words[4] = to_halves(covariance(0, 0), covariance(0, 1));
    words[5] = to_halves(covariance(0, 2), covariance(1, 1));
    words[6] = to_halves(covariance(1, 2), covariance(2, 2));
    words[7] = std::bit_cast<std::uint32_t>(static_cast<float>(max_component(abs(deviations))));
}

void pack_harmonics(const SceneHarmonics& source, DQuat rotation, std::uint32_t* words) {
    // For one colour the three coefficients are a vector, (-c2, -c0, c1), that is dotted with the view direction.
    float coefficients[9], largest = 0;
    for (std::size_t color = 0; color < 3; ++color) {
        const Vec3 v = to_float(rotate(rotation, DVec3{-source[2][color], -source[0][color], source[1][color]}));
        coefficients[color] = -v.y;
        coefficients[3 + color] = v.z;
        coefficients[6 + color] = -v.x;
        largest = std::max(largest, max_component(abs(v)));
    }
    for (std::size_t i = 0; i < 9; ++i)
        words[i / 4] |= to_byte(largest > 0 ? 127.0 * coefficients[i] / largest + 128 : 128) << (i % 4 * 8);
    words[3] = std::bit_cast<std::uint32_t>(largest);
}

} // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): taking them frees them
Result<PackedSplats> pack_splats(BakeContext& context, std::vector<SceneSplat> splats,
                                 std::vector<SceneHarmonics> harmonics, const DMat4& root_transform) {
    // NOLINTEND(performance-unnecessary-value-param)
    PackedSplats packed;
    const std::size_t count = splats.size();
    if (count == 0) return packed;
    const bool has_harmonics = !harmonics.empty();
    const std::uint32_t words = has_harmonics ? 12 : 8;
    const Similarity root = Similarity::of(root_transform);
    packed.records.resize(count * words);
    packed.positions.resize(count);
    constexpr std::size_t batch = 4096;
    DRFT_TRY(context.for_each("splats", (count + batch - 1) / batch, [&](std::size_t job) {
        for (std::size_t i = job * batch; i < std::min(count, (job + 1) * batch); ++i) {
            packed.positions[i] = to_float(transform_point(root_transform, to_double(splats[i].position)));
            pack_gaussian(splats[i], packed.positions[i], root, &packed.records[i * words]);
            if (has_harmonics) pack_harmonics(harmonics[i], root.rotation, &packed.records[i * words + 8]);
        }
        return Status();
    }));
    Aabb bounds;
    for (const Vec3 position : packed.positions) bounds = merge(bounds, position);
    packed.view = Splats{.words_per_splat = words,
                         .spherical_harmonics = has_harmonics ? 9U : 0U,
                         .bounds = bounds,
                         .records = packed.records,
                         .positions = packed.positions};
    return packed;
}

} // namespace drft::bake_detail
