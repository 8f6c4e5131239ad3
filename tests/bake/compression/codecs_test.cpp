// Each encoder against its decoder, on seeded data of every awkward kind.

#include "bake/compression/mesh_encoder.hpp"
#include "bake/compression/record_encoder.hpp"
#include "bake/compression/stream_encoder.hpp"
#include "format/internal/decoder.hpp"
#include "scenes/random.hpp"
#include "scenes/terrain.hpp"
#include "support/check.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

using bake_detail::BitWriter;
using format_detail::Decoder;
using Words = std::vector<std::uint32_t>;

Words decompressed(const BitWriter& bits, std::size_t payload_bytes) {
    // A copy of just that size lets the sanitizer see a read past its end.
    const std::vector<std::byte> stored(bits.bytes().begin(), bits.bytes().end());
    Decoder decoder(stored, nullptr, UINT64_MAX);
    Words payload(payload_bytes / 4);
    must(decompress(decoder, {}, std::as_writable_bytes(std::span(payload))));
    return payload;
}

/// Of up to `bits` bits and mostly far fewer, with runs that repeat earlier ones.
Words skewed_words(scenes::Random& random, std::size_t count, std::uint32_t bits) {
    Words words(count);
    for (std::size_t i = 0, distance = 0; i < count; ++i) {
        if (random.below(40) == 0) distance = random.below(2) == 0 ? 0 : random.below(i + 1);
        const std::uint32_t most = random.below(bits + 1);
        words[i] = distance != 0 ? words[i - distance] : random.below(std::uint64_t{1} << most);
    }
    return words;
}

TEST(CompressionCodecs, RowsComeBack) {
    scenes::Random random(1);
    for (const std::size_t count : {1U, 2U, 7U, 60U, 191U, 192U, 195U, 3000U})
        for (const std::uint32_t bits : {0U, 1U, 5U, 13U, 32U})
            for (const std::uint32_t width : {1U, 3U, 5U}) {
                const Words rows = skewed_words(random, count * width, bits);
                BitWriter out;
                bake_detail::write_rows(out, rows, width);
                out.bits(0x55, 7);
                Decoder decoder(out.bytes(), nullptr, UINT64_MAX);
                ASSERT_TRUE(std::ranges::equal(must(decoder.rows(count, width)), rows)) << count << ' ' << bits;
                ASSERT_EQ(decoder.bits(7), 0x55U);
            }
}

TEST(CompressionCodecs, AColumnTakesLittleOverItsEntropy) {
    scenes::Random random(2);
    Words column(20'000);
    // Each number is half as likely as the one before, which makes two bits.
    for (std::uint32_t& value : column) value = static_cast<std::uint32_t>(std::countr_zero(random.next()));
    BitWriter out;
    bake_detail::write_rows(out, column);
    EXPECT_LT(out.size(), column.size() * 205 / 100);
}

TEST(CompressionCodecs, RecordsLoseNothingWhateverTheirFieldsAreSaidToBe) {
    scenes::Random random(3);
    for (int round = 0; round < 200; ++round) {
        Words payload = skewed_words(random, 8 + random.below(600), 32);
        for (std::size_t i = 3; i < payload.size() && round % 2 == 0; ++i)
            payload[i] = i % 3 == 0 ? payload[i - 1]
                                    : std::bit_cast<std::uint32_t>(static_cast<float>(random.below(999)) / 8 - 60);
        const Bytes bytes = std::as_bytes(std::span(payload));
        bake_detail::RecordEncoder encoder(bytes);
        for (std::uint32_t half = 0; half < 2; ++half) {
            std::vector<bake_detail::FieldType> fields(1 + random.below(6));
            for (bake_detail::FieldType& type : fields)
                type = static_cast<bake_detail::FieldType>(round % 4 == 0 ? 3 : random.below(4));
            encoder.add(half, std::span(payload).subspan(half * payload.size() / 2 + 1, payload.size() / 2 - 2),
                        fields);
        }
        BitWriter out;
        encoder.write(out);
        ASSERT_EQ(decompressed(out, bytes.size()), payload) << round;
    }
}

/// Each triangle's bits, turned to start at its least corner.
std::vector<std::vector<Words>> triangle_bits(const Mesh& mesh) {
    std::vector<std::vector<Words>> triangles(mesh.indices.size() / 3);
    for (std::size_t i = 0; i < mesh.indices.size(); ++i) {
        Words& corner = triangles[i / 3].emplace_back();
        for (const Attribute attribute : {Attribute::positions, Attribute::normals, Attribute::colors, Attribute::uvs})
            for (const float value : mesh.floats(attribute).subspan(std::size_t{mesh.indices[i]} * width_of(attribute),
                                                                    width_of(attribute)))
                corner.push_back(std::bit_cast<std::uint32_t>(value));
    }
    for (std::vector<Words>& corners : triangles)
        corners = std::min({corners, {corners[1], corners[2], corners[0]}, {corners[2], corners[0], corners[1]}});
    return triangles;
}

TEST(CompressionCodecs, AnExactMeshKeepsEveryBitOfAnySoup) {
    scenes::Random random(4);
    constexpr float awkward[] = {0.0F, -0.0F, 1e-42F, 3e38F, -1e-20F, 0.1F, INFINITY, NAN};
    for (std::uint32_t round = 0; round < 120; ++round) {
        const std::uint32_t cells = 1 + round % 12, count = (cells + 1) * (cells + 1);
        const auto value = [&] {
            return round % 3 == 0 && random.below(20) == 0
                       ? awkward[random.below(std::size(awkward))]
                       : static_cast<float>(random.below(round % 2 == 0 ? 4 : 5000)) / 64;
        };
        std::vector<Vec3> positions(count), normals(count);
        std::vector<Vec2> uvs(count);
        for (std::uint32_t i = 0; i < count; ++i) {
            positions[i] = {value(), value(), value()};
            normals[i] = {value(), 1, value()};
            uvs[i] = {value(), value()};
        }
        const std::vector<Vec3> colors(count, {0.5F, 1, 1});
        const std::vector<float> emissive(count);
        // Edges of three triangles, repeated corners and unused vertices come of this.
        Words indices = scenes::grid_indices(cells);
        for (std::uint32_t& index : indices) index = random.below(10) < round % 5 ? random.below(count) : index;
        const Mesh mesh = {.positions = positions,
                           .normals = normals,
                           .colors = colors,
                           .emissive = emissive,
                           .uvs = uvs,
                           .indices = indices};
        const bake_detail::MeshEncoding encoding = {.precision = {.is_exact = true},
                                                    .keeps_triangle_order = round % 4 < 2,
                                                    .keeps_vertex_order = round % 20 == 0};
        ASSERT_TRUE(can_encode(mesh, encoding));

        BitWriter out;
        const std::uint64_t payload_bytes = must(write_mesh_section(out, mesh, encoding)).payload_bytes;
        const Words payload = decompressed(out, payload_bytes);
        const Chunk chunk = must(Chunk::read("MESH", std::as_bytes(std::span(payload))));
        auto before = triangle_bits(mesh), after = triangle_bits(*chunk.get<Mesh>());
        if (!encoding.keeps_triangle_order) {
            std::ranges::sort(before);
            std::ranges::sort(after);
        }
        ASSERT_TRUE(before == after) << round;
        if (encoding.keeps_vertex_order) {
            EXPECT_TRUE(std::ranges::equal(std::as_bytes(chunk.get<Mesh>()->positions), std::as_bytes(mesh.positions)));
        }
    }
}

TEST(CompressionCodecs, ScratchMemoryIsChargedBeforeItIsTaken) {
    BitWriter out;
    bake_detail::write_rows(out, Words{7, 7});
    // The same few bits stand for a constant column of any length.
    EXPECT_EQ(must(Decoder(out.bytes(), nullptr, 5000).rows(1000)).size(), 1000U);
    EXPECT_TRUE(
        fails(Decoder(out.bytes(), nullptr, 5000).rows(UINT32_MAX, 64), ErrorCode::limit_exceeded, "decompressing"));
}

} // namespace
} // namespace drft::test
