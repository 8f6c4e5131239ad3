#pragma once

#include "bake/geometry/nearest_tree.hpp"
#include "bake/part.hpp"

#include <memory>
#include <optional>

namespace drft::bake_detail {

/// The way that a sheet faces on the whole; zero for what is closed, or faces all ways alike.
Vec3 facing_of(std::span<const Vec3> positions, std::span<const std::uint32_t> indices);

/// Makes some meshes coarser together, step by step, and measures each step against the source. Seams between them
/// stay closed.
class Reducer {
public:
    /// Triangles that positions join.
    struct Piece {
        std::vector<std::uint32_t> source, now; ///< Indices.
        Aabb bounds;
        Vec3 facing;
        bool is_cut = false; ///< It goes on in another region.
        double error = 0;    ///< Of `now`.
        /// It is left out, being so small and so near to a larger one that the error covers it.
        bool is_absorbed = false;

        double radius() const { return length(extent(to_double(bounds))) / 2; }
    };

    /// It borrows the meshes. `is_cut` has a list for each: whether each triangle is part of something that was cut.
    Reducer(std::span<const PartMesh* const> meshes, std::span<const std::vector<bool>> is_cut);

    /// Aims at `error`, and returns the bound that it measured, which is from that to twice that. Open edges stay as
    /// they are unless `frees_borders`.
    double reduce(double error, bool frees_borders = false);
    /// Whether something in that ball is within `error` of what is left, and would leave no hole.
    bool absorbs(DVec3 centre, double radius, DVec3 facing, double error);
    /// Merges a piece's vertices by cells until it has that many triangles at most. No bound holds afterwards,
    /// and `extract` may no longer be used.
    void crush(Piece& piece, std::size_t triangles);

    std::size_t triangle_count() const;
    /// What is left of each mesh, with its own vertices.
    std::vector<PartMesh> extract() const;
    /// Each open edge of a piece, as three indices: its ends in order, and its triangle's third corner.
    std::vector<std::uint32_t> open_edges(const Piece& piece) const;

    std::vector<Piece> pieces;
    std::vector<Vec3> positions; ///< Of all the meshes, one after another.
    /// The mesh that a vertex is of, and its number there.
    std::pair<std::size_t, std::uint32_t> origin_of(std::uint32_t vertex) const;

private:
    struct Truth;

    std::vector<std::uint32_t> merge_alike();
    std::vector<Corners> corners_of(std::span<const std::uint32_t> indices) const;
    template <class Simplify>
    std::vector<std::uint32_t> simplified(const Piece& piece, const Simplify& simplify);
    bool mixes_meshes(std::span<const std::uint32_t> indices) const;
    void reduce(std::size_t number, double error, bool frees_borders);
    std::uint32_t variant_facing(std::uint32_t vertex, Vec3 normal) const;

    std::span<const PartMesh* const> meshes_;
    std::vector<std::uint32_t> firsts_; ///< Of each mesh's vertices, and then their count.
    std::vector<std::uint32_t> sites_;
    /// Vertices that differ only in their directions are simplified as the first of them, which starts this list.
    std::vector<std::uint32_t> next_variant_;
    std::vector<std::uint32_t> local_numbers_;
    std::vector<std::shared_ptr<Truth>> truths_; ///< For each piece, once it is needed.
    std::vector<Corners> support_;
    std::optional<NearestTree> support_tree_;
};

} // namespace drft::bake_detail
