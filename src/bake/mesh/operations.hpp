// The algorithms on one mesh. Their source files give the methods.

#pragma once

#include <drft/base/result.hpp>

#include "bake/mesh/mesh_data.hpp"

namespace drft::bake_detail {

/// Keeps fronts facing out under a mirror.
void transform(MeshData& mesh, const DMat4& matrix);
/// Gives normals and tangents unit length. A normal with no direction takes its faces'; such a tangent voids them all.
void normalize_directions(MeshData& mesh);
/// Gives each corner a vertex of its own, with its face's normal.
void shade_flat(MeshData& mesh);
/// Merges vertices whose every attribute rounds alike, and leaves the mesh compact.
void weld(MeshData& mesh, Tasks* tasks = nullptr);
/// Orders the triangles for a vertex cache, and the vertices to match.
Status optimise_vertex_cache(MeshData& mesh, Tasks& tasks);
/// For each vertex, the first that has exactly its position.
std::vector<std::uint32_t> position_remap(std::span<const Vec3> positions);
/// Tangents by the MikkTSpace convention, from a UV for each vertex. One where mirrored UVs meet becomes two.
void generate_tangents(MeshData& mesh, std::span<const Vec2> uvs);
/// If the compact mesh is runs of triangles that are rigid transforms of the first, keeps that run and returns those.
std::vector<Mat4> extract_rigid_copies(MeshData& mesh);
/// Collapses edges while the surface and its source each stay within `error` of the other. Normals may be absent.
void simplify(MeshData& mesh, double error);

} // namespace drft::bake_detail
