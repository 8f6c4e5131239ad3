#pragma once

#include "import/usd/materials.hpp"

namespace drft::import_detail::usd {

/// Adds a mesh or a simple shape to the scene, once for all its instances. With `joint_count` above 0 it has weights.
class Meshes {
public:
    Meshes(ImportContext& context, const Stage& stage) : context_(context), materials_(context, stage) {}

    std::int32_t add(const Prim& prim, std::size_t joint_count);

private:
    ImportContext& context_;
    Materials materials_;
    std::map<std::tuple<std::vector<const Spec*>, std::vector<std::int32_t>, std::size_t>, std::int32_t> known_;
};

} // namespace drft::import_detail::usd
