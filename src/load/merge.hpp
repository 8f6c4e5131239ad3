#pragma once

#include "load/internal/transfers.hpp"
#include "load/model.hpp"

namespace drft::load_detail {

/// Sorts meshes into groups as they are uploaded, and later copies each group into one pair of buffers.
class Merger {
public:
    Merger(Model& model, Array<std::uint32_t>& scratch)
        : model_(model), open_groups_(model.allocator), transfers_(scratch) {}

    /// Gives the mesh a group and its first vertex there. Where memory is short it stays alone.
    void enrol(std::uint32_t mesh, std::uint32_t vertex_count);

    bool done() const { return group_ == model_.groups.size(); }
    /// Does a slice of the work, once every mesh has been uploaded. An error leaves that group's members apart.
    Status step();

private:
    Status advance();
    Status begin_group(Group& group);
    void next_group();

    Model& model_;
    Array<std::uint32_t> open_groups_; ///< A hash table by material, of group numbers plus 1.
    Transfers transfers_;
    std::size_t group_ = 0;
    std::uint32_t member_ = none; ///< The one being copied.
    bool begun_ = false;
};

} // namespace drft::load_detail
