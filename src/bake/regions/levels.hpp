#pragma once

#include "bake/regions/far_view.hpp"

namespace drft::bake_detail {

struct BakedLevel {
    /// Copies of one kit piece.
    struct Assembly {
        std::uint32_t prop = 0, lod = 0;
        std::vector<AssemblyCopy> copies = {};
    };

    float error = 0;
    std::vector<StoredMesh> meshes = {};
    std::vector<Assembly> assemblies = {};
};

struct RegionLevels {
    std::vector<BakedLevel> levels; ///< Finest first. That one has no props in it, since they are instanced there.
    FarMesh far;
};

/// What every region's levels are made with.
struct LevelPlan {
    double region_size;
    Quantisation quantisation;
    std::span<const Prop> props;
    const FarViewPlan& far_view;
    const MeshStore& store;
};

Result<RegionLevels> build_levels(const LevelPlan& plan, const RegionBatches& batches,
                                  const PropPlacements& placements);

} // namespace drft::bake_detail
