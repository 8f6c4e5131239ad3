#pragma once

#include "bake/mesh/layout.hpp"
#include "bake/mesh/triangle_soup.hpp"
#include "bake/output/records.hpp"
#include "format/internal/physics_records.hpp"

#include <array>

namespace drft::bake_detail {

/// The shapes of xSHP, with their nodes' scales folded in.
class ShapeTable {
public:
    ShapeTable(BakeContext& context, const MeshLayout& layout, std::span<const SceneMaterial> materials)
        : context_(context), layout_(layout), materials_(materials) {}

    /// `stretch` takes the shape to its collider's frame. A `solid` one is made of convex parts. It gives the shape's
    /// place, or `no_ordinal` if nothing is left of it.
    Result<std::uint32_t> add_authored(const SceneShape& shape, const DMat4& stretch, bool solid);
    /// Of one node's instances, which all have one role. `to_frame` starts from the file's space.
    Result<std::uint32_t> add_generated(std::span<const PrimitiveInstance> instances, const DMat4& to_frame);

    std::vector<format_detail::ShapeRecord> records;
    std::vector<DMat4> generated_frames; ///< As `BakedBodies::shape_frames`.
    std::uint64_t generated_triangles = 0;

private:
    struct Triangles;

    Status gather(const SceneShape& shape, const DMat4& stretch, Triangles& triangles);
    void note_material(std::int32_t material, Triangles& triangles) const;
    Status store_mesh(const Triangles& triangles, format_detail::ShapeRecord& record);
    Status store_hull(std::span<const Vec3> cloud, double radius, format_detail::ShapeRecord& record);
    Status store_primitive(const SceneShape& shape, const DMat4& stretch, format_detail::ShapeRecord& record);
    Status store_triangles(const SceneShape& shape, const DMat4& stretch, bool solid,
                           format_detail::ShapeRecord& record);

    BakeContext& context_;
    const MeshLayout& layout_;
    std::span<const SceneMaterial> materials_;
    RecordStorage storage_;
    std::map<std::tuple<const SceneShape*, bool, std::array<float, 9>>, std::uint32_t> known_;
};

/// Of up to 64 of the points.
Result<TriangleSoup> hull_surface(std::span<const Vec3> cloud);

/// Adds a collider's surface. `meshes` are the scene's, and the matrix is that of its node. An endless plane
/// reaches `plane_reach` each way.
Status add_shape_surface(BakeContext& context, const SceneShape& shape, std::span<const SceneMesh> meshes,
                         const DMat4& matrix, float plane_reach, TriangleSoup& soup);

} // namespace drft::bake_detail
