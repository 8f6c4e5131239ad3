// Vertex welding by hashing. Every component x of every attribute snaps to the integer round(x / epsilon), and vertices
// whose integers all agree are one. They are found in an open-addressed table, sharded by hash between threads.

#include "bake/mesh/operations.hpp"
#include "base/internal/hash.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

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

/// For each item, the first that is equal to it. Equal items have equal hashes, so each thread can take the items of
/// some hashes and work alone.
template <class Equal>
std::vector<std::uint32_t> find_firsts(const std::vector<std::uint32_t>& hashes, const Equal& equal, Tasks& tasks) {
    constexpr std::uint32_t vacant = UINT32_MAX;
    constexpr std::size_t most_shards = 4; // Each reads every hash.
    const std::size_t shards = std::bit_floor(
        std::min<std::size_t>({tasks.thread_count(), 1 + hashes.size() / vertices_per_task, most_shards}));
    std::size_t ends[most_shards + 1] = {};
    for (const std::uint32_t hash : hashes) ends[1 + (hash & (shards - 1))] += 2;
    std::partial_sum(ends, std::end(ends), ends);
    std::vector<std::uint32_t> table(ends[shards], vacant), firsts(hashes.size());
    tasks.parallel_for(shards, 1, [&](std::size_t shard, std::size_t, unsigned) {
        const std::span slots = std::span(table).subspan(ends[shard], ends[shard + 1] - ends[shard]);
        const auto home = [&](std::uint32_t item) {
            return (std::uint64_t{hashes[item]} * (slots.size() / 2) >> 32) * 2;
        };
        std::uint32_t batch[64];
        for (std::size_t next = 0; next < hashes.size();) {
            std::size_t count = 0;
            for (; count < std::size(batch) && next < hashes.size(); ++next) {
                batch[count] = static_cast<std::uint32_t>(next);
                count += (hashes[next] & (shards - 1)) == shard ? 1U : 0U;
            }
            for (const std::uint32_t item : std::span(batch, count)) __builtin_prefetch(&slots[home(item)]);
            for (const std::uint32_t item : std::span(batch, count)) {
                std::size_t slot = home(item);
                while (slots[slot] != vacant && !(hashes[slots[slot]] == hashes[item] && equal(slots[slot], item)))
                    if (++slot == slots.size()) slot = 0;
                if (slots[slot] == vacant) slots[slot] = item;
                firsts[item] = slots[slot];
            }
        }
    });
    return firsts;
}

std::uint64_t combine(std::uint64_t hash, std::uint64_t value) {
    return std::rotl((hash ^ value) * 0x9E3779B97F4A7C15, 29);
}

} // namespace

void weld(MeshData& mesh, Tasks* tasks) {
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

    std::vector<std::uint32_t> hashes(count);
    tasks_or_serial(tasks).parallel_for(count, vertices_per_task, [&](std::size_t begin, std::size_t end, unsigned) {
        for (std::size_t v = begin; v < end; ++v) {
            std::uint64_t hash = 0;
            for (const Stream& stream : streams)
                for (std::size_t component = 0; component < stream.width; ++component)
                    hash = combine(hash, stream.cell(v, component));
            hashes[v] = static_cast<std::uint32_t>(mix_bits(hash));
        }
    });
    const auto alike = [&](std::uint32_t a, std::uint32_t b) {
        for (const Stream& stream : streams)
            for (std::size_t component = 0; component < stream.width; ++component)
                if (stream.cell(a, component) != stream.cell(b, component)) return false;
        return true;
    };
    const std::vector<std::uint32_t> firsts = find_firsts(hashes, alike, tasks_or_serial(tasks));
    if (std::ranges::adjacent_find(firsts, std::greater_equal()) != firsts.end())
        for (std::uint32_t& index : mesh.indices) index = firsts[index];
    mesh.compact(tasks);
}

std::vector<std::uint32_t> position_remap(std::span<const Vec3> positions) {
    std::vector<std::uint32_t> hashes(positions.size());
    for (std::size_t v = 0; v < positions.size(); ++v) {
        std::uint64_t hash = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            hash = combine(hash, std::bit_cast<std::uint32_t>(positions[v][axis] + 0.0F));
        hashes[v] = static_cast<std::uint32_t>(mix_bits(hash));
    }
    return find_firsts(
        hashes, [&](std::uint32_t a, std::uint32_t b) { return positions[a] == positions[b]; }, serial_tasks());
}

} // namespace drft::bake_detail
