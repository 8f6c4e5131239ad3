// New triangles are measured against the whole source. For the other direction, each source triangle remembers which
// current ones cover it, so an edit measures again only those that depended on what it changes. Both measurements are
// against the source, so errors cannot accumulate.

#include "bake/geometry/hausdorff_envelope.hpp"

#include "bake/geometry/hausdorff.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

template <class Item>
void sort_distinct(std::vector<Item>& items) {
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

} // namespace

HausdorffEnvelope::HausdorffEnvelope(const IndexedTriangles& source, double distance)
    : source_(triangles_in({}, source)), source_bvh_(source_), source_walk_(source_bvh_, source.indices),
      distance_(distance), current_(source_), covers_(source_.size()) {
    for (std::uint32_t i = 0; i < covers_.size(); ++i) covers_[i] = {i};
    covered_ = covers_;
}

void HausdorffEnvelope::find_dependants(std::span<const std::uint32_t> edited) {
    dependants_.clear();
    for (const std::uint32_t triangle : edited)
        dependants_.insert(dependants_.end(), covered_[triangle].begin(), covered_[triangle].end());
    sort_distinct(dependants_);
    dependant_shapes_.clear();
    for (const std::uint32_t triangle : dependants_) dependant_shapes_.push_back(source_[triangle]);
}

/// With the new shapes, and the triangles outside the edit that already cover a part of one.
bool HausdorffEnvelope::covers_dependants(std::span<const std::uint32_t> edited, std::span<const Triangle3d> shapes) {
    candidates_.clear();
    for (const std::uint32_t dependant : dependants_)
        for (const std::uint32_t triangle : covers_[dependant])
            if (std::ranges::find(edited, triangle) == edited.end()) candidates_.push_back(triangle);
    sort_distinct(candidates_);
    candidate_shapes_.clear();
    for (const std::uint32_t triangle : candidates_) candidate_shapes_.push_back(current_[triangle]);
    candidate_shapes_.insert(candidate_shapes_.end(), shapes.begin(), shapes.end());
    candidates_.insert(candidates_.end(), edited.begin(), edited.begin() + std::ssize(shapes));

    new_covers_.clear();
    return lies_within(dependant_shapes_, TriangleBvh(candidate_shapes_), distance_,
                       [&](std::size_t dependant, std::uint32_t candidate) {
                           new_covers_.emplace_back(dependants_[dependant], candidates_[candidate]);
                       });
}

bool HausdorffEnvelope::try_edit(std::span<const std::uint32_t> edited, std::span<const Triangle3d> shapes) {
    for (const Triangle3d& shape : shapes)
        if (!source_walk_.lies_over(shape, distance_) &&
            !bound_hausdorff_distance({&shape, 1}, source_bvh_, distance_, distance_))
            return false;
    find_dependants(edited);
    if (!covers_dependants(edited, shapes)) return false;
    for (std::size_t i = 0; i < shapes.size(); ++i) current_[edited[i]] = shapes[i];
    for (const std::uint32_t triangle : edited) covered_[triangle] = TriangleList();
    for (const std::uint32_t triangle : candidates_)
        std::erase_if(covered_[triangle], [&](std::uint32_t i) { return std::ranges::binary_search(dependants_, i); });
    for (const std::uint32_t dependant : dependants_) covers_[dependant].clear();
    sort_distinct(new_covers_);
    for (const auto& [dependant, triangle] : new_covers_) {
        covers_[dependant].push_back(triangle);
        covered_[triangle].push_back(dependant);
    }
    return true;
}

} // namespace drft::bake_detail
