#include "bake/part.hpp"
#include "base/hash.hpp"

#include <algorithm>
#include <bit>

namespace drft::bake_detail {
namespace {

/// One vertex array, compared after rounding.
struct Stream {
    const float* values;
    std::size_t width;
    double cells_per_unit;

    /// The sum's last bit is worth 1, so adding rounds; -0 and +0 come out alike.
    std::uint64_t cell(std::size_t vertex, std::size_t component) const {
        return std::bit_cast<std::uint64_t>(values[vertex * width + component] * cells_per_unit + 0x1.8p52);
    }
};

/// For each item, the first that is equal to it.
template <class Equal>
std::vector<std::uint32_t> find_firsts(const std::vector<std::uint64_t>& hashes, const Equal& equal) {
    constexpr std::uint32_t vacant = UINT32_MAX;
    std::vector<std::uint32_t> table(std::bit_ceil(2 * hashes.size()), vacant), firsts(hashes.size());
    const std::size_t mask = table.size() - 1;
    for (std::uint32_t item = 0; item < hashes.size(); ++item) {
        std::size_t slot = mix_bits(hashes[item]) & mask;
        while (table[slot] != vacant && !(hashes[table[slot]] == hashes[item] && equal(table[slot], item)))
            slot = (slot + 1) & mask;
        if (table[slot] == vacant) table[slot] = item;
        firsts[item] = table[slot];
    }
    return firsts;
}

std::uint64_t combine(std::uint64_t hash, std::uint64_t value) {
    return std::rotl((hash ^ value) * 0x9E3779B97F4A7C15, 29);
}

} // namespace

void weld(PartMesh& mesh) {
    const std::size_t count = mesh.vertex_count();
    // A millionth of a unit, or of the mesh if that is smaller.
    const double size = std::clamp<double>(max_component(extent(mesh.bounds())), 1e-30, 1);
    std::vector<Stream> streams;
    mesh.for_each_array([&](auto which) {
        const std::span<const float> values = floats_of(mesh.*which);
        const void* array = &(mesh.*which);
        const bool is_length = array == &mesh.positions || array == &mesh.morph_deltas;
        streams.push_back({values.data(), values.size() / count, is_length ? 1e6 / size : 1e6});
    });

    std::vector<std::uint64_t> hashes(count);
    for (const Stream& stream : streams)
        for (std::size_t component = 0; component < stream.width; ++component)
            for (std::size_t v = 0; v < count; ++v) hashes[v] = combine(hashes[v], stream.cell(v, component));
    const std::vector<std::uint32_t> firsts = find_firsts(hashes, [&](std::uint32_t a, std::uint32_t b) {
        for (const Stream& stream : streams)
            for (std::size_t component = 0; component < stream.width; ++component)
                if (stream.cell(a, component) != stream.cell(b, component)) return false;
        return true;
    });
    for (std::uint32_t& index : mesh.indices) index = firsts[index];
    mesh.compact();
}

std::vector<std::uint32_t> first_at_position(std::span<const Vec3> positions) {
    std::vector<std::uint64_t> hashes(positions.size());
    for (std::size_t v = 0; v < positions.size(); ++v)
        for (std::size_t axis = 0; axis < 3; ++axis)
            hashes[v] = combine(hashes[v], std::bit_cast<std::uint32_t>(positions[v][axis] + 0.0F));
    return find_firsts(hashes, [&](std::uint32_t a, std::uint32_t b) { return positions[a] == positions[b]; });
}

} // namespace drft::bake_detail
