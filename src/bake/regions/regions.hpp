#pragma once

#include "bake/bins.hpp"
#include "bake/regions/spill.hpp"

namespace drft::bake_detail {

/// A finished mesh, whose bytes lie in the spill.
struct StoredMesh {
    AssetMesh mesh = {};
    std::uint32_t look = 0, decoded_bytes = 0;
    std::uint64_t triangles = 0, vertices = 0;
};

/// A mesh that is repeated, and its coarser forms.
struct Prop {
    /// It stands for the prop at one or more levels.
    struct Form {
        PartMesh mesh = {};
        double error = 0;                     ///< Before any placement's scale.
        std::optional<StoredMesh> piece = {}; ///< If copying it from the kit makes the file smaller.
    };

    Part part;
    StoredMesh stored = {};
    std::vector<Form> forms = {};
    std::vector<std::size_t> form_at = {}; ///< For each coarser level, and then the far view.
    Vec3 facing = {};                      ///< As `facing_of` gives it.
};

struct LevelDraft {
    struct Copies {
        std::uint32_t prop = 0, form = 0;
        std::vector<AssemblyCopy> copies = {};
    };

    float error = 0;
    std::vector<StoredMesh> meshes = {};
    std::vector<Copies> assemblies = {};
};

/// What the passes have made of one cell.
struct RegionDraft {
    Aabb drawn, ground;
    Bytes tree, navigation; ///< Payloads.
    std::span<const Vec3> collision_positions;
    std::span<const std::uint32_t> collision_indices;
    std::map<std::uint32_t, std::vector<Mat4>> props;
    std::vector<Aabb> occluders;
    std::vector<LevelDraft> levels;
    Array<std::byte> far_view; ///< An MSHQ payload, or none.
    float far_error = 0;
    std::uint32_t far_bytes = 0; ///< Decoded.
};

struct Regions {
    Spill spill;
    std::map<Cell, RegionDraft> drafts; ///< In the order of their ids.
    std::vector<Prop> props;
    Quantisation quantisation;
    std::vector<Vec3> far_tints; ///< For each look, the mean of its colour picture.
};

inline constexpr const char* larger_regions_advice = "make the regions larger";

/// How far each level after the finest may stray, as a share of a region's side. The far view strays as the last does.
inline constexpr double level_errors[] = {1.0 / 1024, 1.0 / 256, 1.0 / 64, 1.0 / 16};

/// Gives each region its collision triangles, and a tree whose edge flags take its neighbours into account.
Status cut_collision(Baking& baking);

} // namespace drft::bake_detail
