#include <drft/base/tasks.hpp>
#include <drft/format/mesh_builder.hpp>

#include "base/internal/half.hpp"
#include "format/mesh/array_kernels.hpp"
#include "tests/format/samples.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

using format_detail::array_kernels;

/// The specification's formulas, as it writes them.
DVec3 direction_of(int p, int q) {
    const double a = std::max(-1.0, p / 32767.0), b = std::max(-1.0, q / 32767.0), z = (1 - std::abs(a)) - std::abs(b);
    const double x = z < 0 ? (1 - std::abs(b)) * (a >= 0 ? 1 : -1) : a,
                 y = z < 0 ? (1 - std::abs(a)) * (b >= 0 ? 1 : -1) : b;
    return DVec3{x, y, z} / std::sqrt((x * x + y * y) + z * z);
}

Vector2<std::int16_t> code_of(DVec3 v) {
    const double sum = (std::abs(v.x) + std::abs(v.y)) + std::abs(v.z);
    DVec2 flat = {v.x / sum, v.y / sum};
    if (v.z < 0)
        flat = {(1 - std::abs(flat.y)) * (flat.x >= 0 ? 1 : -1), (1 - std::abs(flat.x)) * (flat.y >= 0 ? 1 : -1)};
    Vector2<std::int16_t> best;
    double best_score = -2;
    for (int candidate = 0; candidate < 4; ++candidate) {
        const int p = std::min(static_cast<int>(std::floor(flat.x * 32767)) + candidate / 2, 32767);
        const int q = std::min(static_cast<int>(std::floor(flat.y * 32767)) + candidate % 2, 32767);
        const DVec3 d = direction_of(p, q);
        const double score = (d.x * v.x + d.y * v.y) + d.z * v.z;
        if (score > best_score) best = {static_cast<std::int16_t>(p), static_cast<std::int16_t>(q)};
        best_score = std::max(best_score, score);
    }
    return best;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
    return text_of(std::as_bytes(std::span(a))) == text_of(std::as_bytes(std::span(b)));
}

TEST(QuantisingDeterminism, EveryRangeCodeDecodesByTheFormula) {
    std::vector<std::uint16_t> codes(65536);
    for (std::size_t i = 0; i < codes.size(); ++i) codes[i] = static_cast<std::uint16_t>(i);
    // The first range cancels to zero at a code, where the last bit of the quotient shows.
    for (const Vec2 range : {Vec2{-21845, 43690}, Vec2{-0.1F, 1234.5F}, Vec2{-3e38F, 3e38F}}) {
        std::vector<float> decoded(codes.size()), expected(codes.size());
        for (const std::uint16_t code : codes)
            expected[code] = static_cast<float>(range.x + (code / 65535.0) * (double{range.y} - range.x));
        array_kernels().decode_range(std::as_bytes(std::span(codes)).data(), codes.size(), 1, &range.x, &range.y,
                                     decoded.data());
        EXPECT_TRUE(same_bits(decoded, expected)) << range.x;
    }
}

TEST(QuantisingDeterminism, DirectionsFollowTheFormulasBothWays) {
    scenes::Random random(1);
    std::vector<Vector2<std::int16_t>> codes;
    for (int p = -32768; p < 32768; ++p)
        codes.push_back({static_cast<std::int16_t>(p), static_cast<std::int16_t>(random.next())});
    for (const int p : {-32768, -32767, -1, 0, 1, 16384, 32767})
        for (const int q : {-32768, -32767, -1, 0, 1, 16383, 32767})
            codes.push_back({static_cast<std::int16_t>(p), static_cast<std::int16_t>(q)});
    std::vector<Vec3> decoded(codes.size()), expected(codes.size());
    for (std::size_t i = 0; i < codes.size(); ++i) expected[i] = to_float(direction_of(codes[i].x, codes[i].y));
    array_kernels().decode_normals(std::as_bytes(std::span(codes)).data(), codes.size(), &decoded[0].x);
    EXPECT_TRUE(same_bits(decoded, expected));

    std::vector<Vec3> normals(expected.end() - 2001, expected.end());
    for (int i = 0; i < 10000; ++i) normals.push_back(to_float(random.direction()));
    std::vector<Vector2<std::int16_t>> encoded(normals.size()), best(normals.size());
    for (std::size_t i = 0; i < normals.size(); ++i) best[i] = code_of(to_double(normals[i]));
    array_kernels().encode_directions(&normals[0].x, normals.size(), 3,
                                      std::as_writable_bytes(std::span(encoded)).data());
    EXPECT_TRUE(same_bits(encoded, best));
}

TEST(QuantisingDeterminism, TheLargestIndexIsFoundWhereverItLies) {
    for (std::size_t at = 0; at < 150; ++at) {
        std::vector<std::uint32_t> wide(150, 7);
        std::vector<std::uint16_t> narrow(150, 0x7FFF);
        wide[at] = 0x80000001;
        narrow[at] = 0x8001;
        EXPECT_EQ(array_kernels().largest_index(std::as_bytes(std::span(wide)).data(), 150), 0x80000001);
        EXPECT_EQ(array_kernels().largest_short_index(std::as_bytes(std::span(narrow)).data(), 150), 0x8001U);
    }
}

TEST(QuantisingDeterminism, TheBytesDependOnNeitherLanesNorThreads) {
    scenes::Random random(2);
    const RandomMesh large(random, 66'000, 0), rich(random, 1001, 0x1FFF);
    const OwnedMesh built =
        must(MeshBuilder().add_capsule({1, 2, 3}, 0.5F, 1).add_cylinder({}, 1, 2, {1, 1, 0}).build());
    const AssetMesh meshes[] = {{large.mesh()}, {rich.mesh()}, {built.mesh}};
    ThreadPool pool = must(ThreadPool::create(3));
    const std::string bytes = written({.meshes = meshes}, {.quantise = true});
    EXPECT_TRUE(written({.meshes = meshes}, {.quantise = true, .tasks = &pool}) == bytes);

    const std::string plain = written(must(AssetFile::open(bytes_of(bytes), {}, {.tasks = &pool})).asset());
    Fnv1a hash;
    hash.add(bytes_of(bytes));
    hash.add(bytes_of(plain));
    EXPECT_EQ(hash.value(), 0x4DDD3891BF85E8A2U);
}

TEST(QuantisingDeterminism, MeshesOnOneLatticeKeepTheirSharedPoints) {
    scenes::Random random(3);
    const RandomMesh source(random, 300, 0);
    std::vector<Vec3> moved(source.mesh().positions.begin(), source.mesh().positions.end());
    moved[0] = {-40, 30, 50};
    moved[1].x = 0x1p-11F;
    const Quantisation lattice = {.lattice_step = 0x1p-10F};
    AssetMesh meshes[] = {{.arrays = source.mesh(), .quantisation = lattice},
                          {.arrays = source.mesh(), .quantisation = lattice},
                          {.arrays = source.mesh(), .quantisation = {.raw_positions = true}}};
    meshes[1].arrays.positions = moved;
    const std::string bytes = written({.meshes = meshes}, {.quantise = true});
    const AssetFile file = must(AssetFile::open(bytes_of(bytes)));
    for (std::size_t m = 0; m < 3; ++m)
        for (std::size_t i = 0; i < 900; ++i) {
            const double given = meshes[m].arrays.floats(Attribute::positions)[i];
            ASSERT_EQ(file.asset().meshes[m].arrays.floats(Attribute::positions)[i],
                      m == 2 ? given : std::floor(given * 1024 + 0.5) / 1024);
        }
    moved[0].x = -70;
    MemorySink sink;
    EXPECT_TRUE(fails(write_asset({.meshes = meshes}, sink, {.quantise = true}), ErrorCode::invalid_argument,
                      "meshes[1].positions"));
    EXPECT_FALSE(fits_lattice({{0, 0, 0}, {1, 1, 1}}, 0.3F));
    EXPECT_FALSE(fits_lattice({{1e6F, 0, 0}, {1e6F, 1, 1}}, 0x1p-10F));
}

TEST(NetworkDeterminism, EvaluatesAtBothPrecisions) {
    const std::uint32_t hidden[] = {2};
    const float singles[] = {1, -1, 0.5F, 2, 0, -1, 2, -3, 0.25F};
    std::uint16_t halves[9];
    std::ranges::transform(singles, halves, [](float value) { return to_half(value); });
    const auto result = [](const Network& network, std::vector<float> inputs, bool fused = false) {
        float output = 0;
        must(evaluate(network, inputs, {&output, 1}, {fused}));
        return output;
    };
    for (const Precision precision : {Precision::half, Precision::single}) {
        const Network network = {"DEMO", 2, hidden, 1, {precision, singles, halves}};
        EXPECT_EQ(result(network, {1, 2}), -10.25F);
        EXPECT_EQ(result(network, {3, 1}), -3.25F);
        EXPECT_TRUE(fails(evaluate(network, {}, {}), ErrorCode::invalid_argument, "inputs"));
    }
    // (1 + 2^-10)^2 loses its 2^-20 unless the product stays unrounded.
    const std::uint16_t cancelling[] = {0xBC02, 0x3C01, 0};
    const Network narrow = {"HALF", 2, {}, 1, {Precision::half, {}, cancelling}};
    EXPECT_EQ(result(narrow, {1, 1 + 0x1p-10F}), 0);
    EXPECT_EQ(result(narrow, {1, 1 + 0x1p-10F}, true), 0x1p-20F);
}

TEST(NetworkDeterminism, HalvesRoundTripAndBreakTiesAsAsked) {
    for (std::uint16_t half = 0; half < 0x7BFF; ++half) {
        const double low = half_to_float(half),
                     middle = (low + half_to_float(static_cast<std::uint16_t>(half + 1))) / 2;
        ASSERT_TRUE(to_half(-low) == (half | 0x8000) && to_half(middle) == half + half % 2 &&
                    to_half(middle, HalfTies::away_from_zero) == half + 1)
            << half;
    }
    EXPECT_EQ(to_half(65519), 0x7BFF);
    EXPECT_EQ(to_half(65520), 0x7C00);
}

} // namespace
} // namespace drft::test
