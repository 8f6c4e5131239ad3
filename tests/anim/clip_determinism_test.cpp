#include "base/internal/hash.hpp"
#include "support/check.hpp"

#include <drft/anim/clip.hpp>

#include <cmath>

namespace drft::test {
namespace {

TEST(Clip, TurnsAlongTheShorterArcAndKeepsTheBindPoseOfWhatHasNoTrack) {
    // A shoulder at (1, 0, 0), and an elbow at (3, 0, 0) that is bound turned and scaled.
    const SkinJoint joints[] = {{}, {.parent = 0}};
    const Mat4 binds[] = {inverse(compose<float>({1, 0, 0}, {}, {1, 1, 1})),
                          inverse(compose<float>({3, 0, 0}, axis_angle({0.6F, 0, 0.8F}, 3), {2, 2, 2}))};
    const float half = std::sqrt(0.5F), times[] = {1, 5}, turns[] = {0, 0, 0, 1, 0, 0, -half, -half},
                place[] = {2, 0, 0};
    const Track tracks[] = {{0, TrackProperty::rotation, times, turns},
                            {1, TrackProperty::translation, {times, 1}, place},
                            {9, TrackProperty::scale, {times, 1}, place}};
    for (const auto& [seconds, degrees] : {std::pair(0.0F, 0.0F), {2, 22.5F}, {5, 90}, {70, 90}}) {
        Mat4 matrices[2];
        sample_clip({joints, binds}, {.tracks = tracks}, seconds, matrices);
        const float angle = degrees * 3.14159265F / 180;
        const Vec3 expected = {1 + 3 * std::cos(angle), 3 * std::sin(angle), 0};
        EXPECT_LT(length(transform_point(matrices[1], {4, 0, 0}) - expected), 1e-5F) << seconds;
    }
}

TEST(ClipDeterminism, APaletteHasTheSameBitsEverywhere) {
    const SkinJoint joints[] = {{}, {.parent = 0}};
    const Mat4 binds[] = {{}, compose<float>({-2, 0.5F, 0}, {0.5F, 0.5F, 0.5F, 0.5F}, {1, 2, 4})};
    const float times[] = {0, 0.75F, 2}, turns[] = {0, 0, 0, 1, 3, -1, 2, 1, -1, 5, 2, -3},
                scales[] = {1, 1, 1, 2, 3, 0.5F, 1, 0.25F, 7};
    const Track tracks[] = {{0, TrackProperty::rotation, times, turns}, {1, TrackProperty::scale, times, scales}};
    Fnv1a hash;
    for (int step = 0; step <= 32; ++step) {
        Mat4 palette[2];
        sample_clip({joints, binds}, {.tracks = tracks}, static_cast<float>(step) / 16, palette);
        hash.add_value(palette);
    }
    EXPECT_EQ(hash.value(), 14390982730398762590U);
}

} // namespace
} // namespace drft::test
