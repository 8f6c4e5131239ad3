#pragma once

#include "load/decode/kit_pieces.hpp"
#include "load/loader/merger.hpp"
#include "load/residency/manager.hpp"
#include "load/sources/chunk_stream.hpp"

namespace drft::load_detail {

/// A loader's policy: all of a file is wanted, in the order of its bytes, which the baker made coarse to fine. It
/// stays where it was made, since jobs point into it.
class StreamingPolicy final : private ResidencyPolicy, private StreamHandler {
public:
    /// With no source it stays idle.
    StreamingPolicy(DrawBackend& backend, const LoaderOptions& options, ByteSource* source,
                    const std::optional<Fit>& fit);
    StreamingPolicy(const StreamingPolicy&) = delete;
    ~StreamingPolicy();

    bool update(float seconds);
    void finish();
    void cancel();

    const RegionLevel* find_level(std::uint32_t id, std::uint32_t level);
    RegionLevelState level_state(const RegionLevel& level) const;
    std::uint32_t pending_in(const RegionEntry& region) const;
    void page_level(std::uint32_t id, std::uint32_t level, bool wanted);
    /// None until the image's chunk has arrived.
    std::optional<std::string_view> image_name(std::uint32_t ordinal) const;

    ResidentSet set;
    Array<Region> regions; ///< In the order of their arrival.
    Aabb bounds;
    std::optional<Placement> placement;
    LoadProgress progress;
    Array<Error> warnings;

private:
    enum LaneName : std::uint32_t { geometry_lane, paged_lane, props_lane, image_lane };

    /// A level that is made of assemblies is paged: it is expanded only while it is wanted.
    struct PagingState {
        bool arrived = false, paged = false, wanted = false;
        Resource* paging_in = nullptr;
        Assembly assembly = {};
    };

    // streaming_policy.cpp: a frame's work, and how a load ends.
    bool has_workers() const { return tasks_.thread_count() > 1; }
    bool is_drained(LaneName lane) const { return manager_.queued_count(lane) == 0; }
    bool work_within(FrameBudget& budget);
    bool has_read_enough() const;
    bool read(FrameBudget& budget);
    void conclude();
    void stop(const Error& error);
    void fade(float seconds);
    void refresh();
    void warn(const Error& error);

    // arrivals.cpp: from chunks to requests. The first two are called on the stream's thread.
    Status on_table(const ChunkTable& table) override;
    Status on_chunk(Chunk chunk) override;
    Status take_arrivals();
    Status take(Chunk& chunk);
    Status take_mesh(Chunk& chunk);
    Status take_scene_chunk(Chunk& chunk);
    Status request_morph(const ChunkEntry& entry, const MeshMorph& morph);
    Status take_region(const Region& region);
    void take_bounds(const Aabb& more);
    Status request_chunk(LaneName lane, bool paced, Chunk& chunk);
    Result<Resource*> request(LaneName lane, Staged staged);

    // region_levels.cpp: which level of a region is resident, and which is drawn.
    bool is_paged(std::uint32_t mesh) const { return mesh < paging_.size() && paging_[mesh].paged; }
    bool is_resident(const RegionLevel& level) const;
    void page_mesh(std::uint32_t ordinal, bool wanted);
    void choose_level(RegionEntry& region) const;

    // decisions.cpp: what the manager asks.
    bool resolve(Resource& resource) override;
    bool admit(Resource& resource) override;
    bool admit_mesh(StagedMesh& mesh);
    void on_uploaded(Resource& resource) override;
    Error explain_failure(Resource& resource) const;

    const LoaderOptions& options_;
    Tasks& tasks_;
    std::optional<Fit> fit_;
    DecodeBudget decode_budget_;
    KitPieces kit_;
    ResidencyContext context_;

    // The stream's job writes these, so they are read only once `table_` is set, or while it is idle.
    const ChunkTable* arrived_table_ = nullptr;
    Array<Chunk> arrivals_;     ///< Kit pieces are not among them.
    Array<PagingState> paging_; ///< By mesh ordinal; empty for a file with no assemblies.
    Array<std::optional<Array<char>>> image_names_;

    std::optional<ChunkStream> stream_;
    const ChunkTable* table_ = nullptr;
    std::optional<Status> outcome_;      ///< Of the stream, once all that it gave has been taken.
    std::uint32_t awaits_materials_ = 0; ///< How many of MATL and xMAT are still to come.
    bool awaits_instances_ = false, has_paged_ = false, changed_ = false;
    std::uint32_t finest_outline_ = 0;
    std::uint64_t done_bytes_ = 0;

    Merger merger_;
    ResidencyManager manager_; ///< Last, so that its jobs end before all that they use.
};

} // namespace drft::load_detail
