// MSHL.

#include "base/internal/try.hpp"
#include "format/container/faults.hpp"
#include "format/internal/codecs.hpp"

namespace drft {

using namespace format_detail;

namespace {

constexpr std::size_t most_clusters = 1 << 20;

Status check_level(const ClusterLevel& level) {
    const std::size_t count = level.triangle_offsets.size();
    if (count > most_clusters) return malformed("there are %zu clusters, and at most %zu fit", count, most_clusters);
    if (level.indices.size() > UINT32_MAX) return malformed("indices: there are more than 2^32 - 1");
    DRFT_TRY(check_length("triangle_counts", level.triangle_counts.size(), count));
    DRFT_TRY(check_length("centres", level.centres.size(), count));
    DRFT_TRY(check_length("radii", level.radii.size(), count));
    DRFT_TRY(check_length("cone_axes", level.cone_axes.size(), count));
    DRFT_TRY(check_length("cone_cutoffs", level.cone_cutoffs.size(), count));
    DRFT_TRY(check_length("own_errors", level.own_errors.size(), count));
    DRFT_TRY(check_length("parent_errors", level.parent_errors.size(), count));
    DRFT_TRY(check_whole_triangles(level.indices.size()));
    for (std::size_t i = 0; i < count; ++i)
        if (std::uint64_t{level.triangle_offsets[i]} + level.triangle_counts[i] > level.indices.size() / 3)
            return malformed("triangle_counts[%zu]: the cluster ends past the last triangle", i);
    return {};
}

Result<ClusterLevel> read_level(Bytes payload, std::uint32_t vertex_count) {
    DRFT_TRY(check_word_aligned(payload));
    Input in(payload);
    const std::uint32_t count = in.read(), index_count = in.read();
    ClusterLevel level;
    in.section("clusters");
    in.array(level.triangle_offsets, count);
    in.array(level.triangle_counts, count);
    in.array(level.centres, count);
    in.array(level.radii, count);
    in.array(level.cone_axes, count);
    in.array(level.cone_cutoffs, count);
    in.array(level.own_errors, count);
    in.array(level.parent_errors, count);
    in.section("indices");
    in.array(level.indices, index_count);
    DRFT_TRY(in.status());
    DRFT_TRY(check_level(level));
    DRFT_TRY(check_indices("indices", std::as_bytes(level.indices), 4, vertex_count));
    return level;
}

} // namespace

Result<ClusterLevel> read_cluster_level(Bytes payload, std::uint32_t vertex_count) {
    auto level = read_level(payload, vertex_count);
    if (!level) return level.error().within("MSHL");
    return level;
}

Status write_cluster_level(const ClusterLevel& level, ByteSink& sink) {
    if (const Status checked = check_level(level); !checked) return as_argument_error(checked.error());
    Output out(sink, nullptr, nullptr);
    out.put_counts(level.triangle_offsets.size(), level.indices.size());
    out.put_arrays(level.triangle_offsets, level.triangle_counts, level.centres, level.radii, level.cone_axes,
                   level.cone_cutoffs, level.own_errors, level.parent_errors, level.indices);
    return out.finish();
}

} // namespace drft
