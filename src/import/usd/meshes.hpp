#pragma once

#include "import/usd/blend_shapes.hpp"
#include "import/usd/materials.hpp"

#include <set>

namespace drft::import_detail::usd {

/// Adds a mesh or a simple shape to the scene, once for all its instances. With `joint_count` above 0 it has weights.
class Meshes {
public:
    Meshes(ImportContext& context, const Stage& stage) : context_(context), materials_(context, stage) {}

    /// Call it for every prim that is drawn, before any is added, so that all are subdivided alike.
    void expect(const Prim& prim);
    std::int32_t add(const Prim& prim, std::size_t joint_count, const BlendShapes& shapes);

private:
    unsigned subdivision_level() const;

    ImportContext& context_;
    Materials materials_;
    std::map<std::tuple<std::vector<const Spec*>, std::vector<std::int32_t>, std::size_t>, std::int32_t> known_;
    std::set<const Property*> expected_; ///< The subdivision surfaces, by their points.
    double first_level_cost_ = 0;        ///< Of those, in triangles.
};

} // namespace drft::import_detail::usd
