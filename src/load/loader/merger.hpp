#pragma once

#include "load/residency/resident_set.hpp"
#include "load/upload/transfers.hpp"

namespace drft::load_detail {

/// Static batching. It sorts meshes into groups by material as they are uploaded, and later copies each group into one
/// pair of buffers.
class Merger {
public:
    explicit Merger(ResidentSet& set) : set_(set), open_groups_(set.allocator) {}

    /// Gives the mesh a group and its first vertex there. Where memory is short it stays alone.
    void add(std::uint32_t mesh, std::uint32_t vertex_count);

    bool done() const { return group_ == set_.groups.size(); }
    /// Does a slice of the work, once every mesh has been uploaded. An error leaves that group's members apart.
    Status step(Array<std::uint32_t>& scratch);

private:
    Status advance(Array<std::uint32_t>& scratch);
    Status begin_group(MergeGroup& group);
    void next_group();

    ResidentSet& set_;
    Array<std::uint32_t> open_groups_; ///< A hash table by material, of group numbers plus 1.
    Transfers transfers_;
    std::size_t group_ = 0;
    std::uint32_t member_ = none; ///< The one being copied.
    bool begun_ = false;
};

} // namespace drft::load_detail
