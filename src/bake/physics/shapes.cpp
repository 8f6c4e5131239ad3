// Cooks shapes. One that the run time has exactly keeps only its sizes. Any other convex one becomes a hull, and a mesh
// a stored tree. The solver moves only convex parts, so a dynamic mesh is also decomposed.

#include "bake/physics/shapes.hpp"

#include <drft/collide/mass.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "bake/collision/convex_decomposition.hpp"
#include "bake/mesh/source_triangles.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {

using format_detail::no_ordinal;
using format_detail::ShapeKind;
using format_detail::ShapeRecord;

namespace {

static_assert(static_cast<int>(SceneShapeKind::mesh) == static_cast<int>(ShapeKind::mesh) &&
              ShapeRecord::max_hull_points == ConvexShape::max_points);

/// Two rings of so many points fill a hull.
constexpr int ring_points = 32;
/// How far an endless plane reaches. Floats still place a contact to half a millimetre there.
constexpr float endless = 4096;
/// A flat hull is grown by this, so that it has a volume to weigh.
constexpr double flat_hull_radius = 1e-3;

void add_ring(std::vector<Vec3>& points, double y, double radius) {
    for (int i = 0; i < ring_points; ++i) {
        const auto [sine, cosine] = sine_cosine(2 * pi * i / ring_points);
        points.push_back(to_float(DVec3{radius * cosine, y, radius * sine}));
    }
}

void add_ball(std::vector<Vec3>& points, double y, double radius) {
    for (int i = 0; i <= ring_points / 2; ++i) {
        const auto [sine, cosine] = sine_cosine(2 * pi * i / ring_points);
        add_ring(points, y + radius * cosine, radius * sine);
    }
}

/// Their hull is the shape.
std::vector<Vec3> points_on(SceneShapeKind kind, Vec3 size) {
    std::vector<Vec3> points;
    if (kind == SceneShapeKind::sphere) add_ball(points, 0, size.x);
    for (unsigned i = 0; kind == SceneShapeKind::box && i < 8; ++i)
        points.push_back(corner_of(Aabb{size * -0.5F, size * 0.5F}, i));
    if (kind != SceneShapeKind::capsule && kind != SceneShapeKind::cylinder) return points;
    const auto add_end = kind == SceneShapeKind::capsule ? add_ball : add_ring;
    add_end(points, -size.y / 2.0, size.x);
    add_end(points, size.y / 2.0, size.z);
    return points;
}

Result<TriangleSoup> primitive_surface(const SceneShape& shape, float plane_reach) {
    if (shape.kind != SceneShapeKind::plane) return hull_surface(points_on(shape.kind, shape.size));
    const auto half = [&](float side) { return std::isinf(side) ? plane_reach : side / 2; };
    const float x = half(shape.size.x), z = half(shape.size.z);
    return TriangleSoup{{{-x, 0, -z}, {-x, 0, z}, {x, 0, z}, {x, 0, -z}}, {0, 1, 2, 0, 2, 3}};
}

std::vector<Vec3> corners_used(const TriangleSoup& soup) {
    std::vector<Vec3> corners;
    corners.reserve(soup.indices.size());
    for (const std::uint32_t index : soup.indices) corners.push_back(soup.positions[index]);
    return corners;
}

Status add_piece(BakeContext& context, const SceneShape::Piece& piece, const SceneMesh& mesh, const DMat4& matrix,
                 TriangleSoup& soup, FunctionRef<void(const ScenePrimitive&)> added = {}) {
    const std::vector<float>& weights = piece.morph_weights.empty() ? mesh.morph_weights : piece.morph_weights;
    for (const ScenePrimitive& primitive : mesh.primitives) {
        std::vector<Vec3> morphed;
        const auto weight_of = [&](std::size_t target) { return target < weights.size() ? weights[target] : 0; };
        DRFT_TRY(soup.add(context, morphed_triangles(primitive, weight_of, morphed), matrix * piece.transform,
                          "a collider"));
        if (added) added(primitive);
    }
    return {};
}

} // namespace

struct ShapeTable::Triangles {
    TriangleSoup soup;
    std::vector<std::uint16_t> materials;
    std::vector<std::uint8_t> two_sided;
    std::vector<ShapeRecord::Substance> substances;
};

/// For the triangles that have been added since the last call.
void ShapeTable::note_material(std::int32_t material, Triangles& triangles) const {
    auto& [soup, numbers, two_sided, substances] = triangles;
    const SceneMaterial* const its = material < 0 ? nullptr : &materials_[to_index(material)];
    const std::string_view name = its != nullptr ? std::string_view(its->substance) : "";
    const auto number = static_cast<std::size_t>(std::ranges::find(substances, name, &ShapeRecord::Substance::name) -
                                                 substances.begin());
    if (number == substances.size() && number < UINT16_MAX) substances.push_back({name});
    numbers.resize(soup.indices.size() / 3, static_cast<std::uint16_t>(number));
    two_sided.resize(numbers.size(), its != nullptr && its->double_sided ? 1 : 0);
}

Status ShapeTable::gather(const SceneShape& shape, const DMat4& stretch, Triangles& triangles) {
    for (const SceneShape::Piece& piece : shape.pieces)
        DRFT_TRY(add_piece(context_, piece, layout_.meshes[piece.mesh], stretch, triangles.soup,
                           [&](const ScenePrimitive& primitive) { note_material(primitive.material, triangles); }));
    if (shape.kind != SceneShapeKind::plane) return {};
    if (!is_finite(shape.size))
        context_.note(SceneNoteKind::dropped, "dropped the part of an endless plane that is over %g from its node",
                      double{endless});
    DRFT_TRY_ASSIGN(const TriangleSoup plane,
                    primitive_surface(shape, static_cast<float>(endless / largest_scale(stretch))));
    // Its front is +Y of its frame, whatever the signs of its node's scale.
    DMat4 upright = stretch;
    if (upright.m[5] < 0) upright.m[5] = -upright.m[5];
    triangles.two_sided.assign(2, shape.two_sided ? 1 : 0);
    return triangles.soup.add(context_, plane, upright, "a collider");
}

Status ShapeTable::store_mesh(const Triangles& triangles, ShapeRecord& record) {
    const bool has_substances =
        std::ranges::any_of(triangles.substances, [](const auto& substance) { return !substance.name.empty(); });
    TriangleMeshOptions options = {.two_sided = triangles.two_sided};
    if (has_substances) options.materials = triangles.materials;
    DRFT_TRY_ASSIGN(TriangleMesh mesh, TriangleMesh::build(triangles.soup.positions, triangles.soup.indices, options));
    record.mesh = format_detail::view_as<std::uint32_t>(storage_.keep(std::move(mesh)).bytes());
    if (has_substances) record.substances = storage_.keep(triangles.substances);
    return {};
}

Status ShapeTable::store_hull(std::span<const Vec3> cloud, double radius, ShapeRecord& record) {
    DRFT_TRY_ASSIGN(const ReducedHull hull, reduce_to_hull(cloud, {.radius = radius}));
    const double area = hull.shape.bounding_radius() * hull.shape.bounding_radius();
    if (!(mass_properties(hull.shape).volume > 1e-6 * area * hull.shape.bounding_radius()))
        radius = std::max(radius, flat_hull_radius);
    const std::span<const Vec3> points = storage_.keep(hull.shape).points();
    record.hulls = storage_.keep(std::vector<ShapeRecord::Hull>{{static_cast<float>(radius), points}});
    return {};
}

Status ShapeTable::store_primitive(const SceneShape& shape, const DMat4& stretch, ShapeRecord& record) {
    const DVec3 scale = to_double(record.scale);
    const auto alike = [](double a, double b) { return std::fabs(a - b) <= 1e-4 * std::max(a, b); };
    bool shears = false;
    for (std::size_t i = 0; i < 3; ++i)
        shears |=
            std::fabs(stretch.column(i)[(i + 1) % 3]) + std::fabs(stretch.column(i)[(i + 2) % 3]) > 1e-4 * scale[i];
    const Vec3 size = shape.size * record.scale;
    const bool is_round = !shears && alike(scale.x, scale.z);
    const bool is_exact = shape.kind == SceneShapeKind::box      ? !shears
                          : shape.kind == SceneShapeKind::sphere ? is_round && alike(scale.x, scale.y)
                                                                 : is_round && shape.size.x == shape.size.z;
    if (is_exact && max_component(-size) < 0) return {};
    if (shape.kind == SceneShapeKind::capsule && is_round) {
        // A ball of the lesser radius, swept over what is left.
        const float least = std::min(size.x, size.z);
        return store_hull(points_on(shape.kind, size - Vec3{least, 0, least}), least, record);
    }
    if (shape.kind != SceneShapeKind::box)
        context_.note(SceneNoteKind::choice, "a cone, or a round shape that is scaled unevenly, collides as a hull");
    std::vector<Vec3> points = points_on(shape.kind, shape.size);
    for (Vec3& point : points)
        point = shears ? to_float(transform_point(stretch, to_double(point))) : point * record.scale;
    return store_hull(points, 0, record);
}

Status ShapeTable::store_triangles(const SceneShape& shape, const DMat4& stretch, bool solid, ShapeRecord& record) {
    Triangles triangles;
    DRFT_TRY(gather(shape, stretch, triangles));
    if (triangles.soup.indices.empty()) return {};
    if (shape.kind == SceneShapeKind::hull || (shape.kind == SceneShapeKind::plane && solid))
        return store_hull(corners_used(triangles.soup), 0, record);
    DRFT_TRY(store_mesh(triangles, record));
    if (!solid) return {};
    DRFT_TRY(context_.charge(triangles.soup.indices.size(), 120, "a collider"));
    DRFT_TRY_ASSIGN(Decomposition parts,
                    decompose_convex(triangles.soup, {.max_hulls = 32, .tasks = &context_.tasks()}));
    context_.note(
        SceneNoteKind::choice,
        "the mesh of a dynamic body or a trigger collides as %zu convex hulls, which may reach %.2g into empty space",
        parts.hulls.size(), parts.error + parts.cell_size);
    std::vector<ShapeRecord::Hull> hulls;
    hulls.reserve(parts.hulls.size());
    for (DecomposedHull& hull : parts.hulls) hulls.push_back({0, storage_.keep(std::move(hull.points))});
    record.hulls = storage_.keep(std::move(hulls));
    return {};
}

Result<std::uint32_t> ShapeTable::add_authored(const SceneShape& shape, const DMat4& stretch, bool solid) {
    const bool is_primitive = shape.kind < SceneShapeKind::plane;
    const double largest = largest_scale(stretch);
    if (largest == 0) return no_ordinal; // The draft's way to switch a shape off.
    // Turned copies of one shape differ by rounding.
    std::array<float, 9> key = {};
    for (std::size_t i = 0; i < key.size(); ++i)
        if (const double entry = stretch.column(i / 3)[i % 3]; std::fabs(entry) > 1e-6 * largest)
            key[i] = static_cast<float>(entry);
    const auto [known, is_new] = known_.emplace(
        std::tuple(&shape, solid && !is_primitive && shape.kind != SceneShapeKind::hull, key), no_ordinal);
    if (!is_new) return known->second;

    ShapeRecord record = {static_cast<ShapeKind>(shape.kind),
                          shape.kind <= SceneShapeKind::plane ? shape.size : Vec3()};
    for (std::size_t i = 0; i < 3; ++i) record.scale[i] = static_cast<float>(length(stretch.column(i)));
    record.two_sided = shape.two_sided ? 1 : 0;
    if (!is_finite(record.scale) ||
        (is_primitive && !(max_component(shape.size * record.scale) <= ConvexShape::max_size)))
        return Error(ErrorCode::limit_exceeded, "its shape is over 1e9 across");
    DRFT_TRY(is_primitive ? store_primitive(shape, stretch, record) : store_triangles(shape, stretch, solid, record));
    if (!is_primitive && record.hulls.empty() && record.mesh.empty()) {
        context_.note(SceneNoteKind::dropped, "dropped a collider whose mesh has no triangles");
        return no_ordinal;
    }
    return known->second = static_cast<std::uint32_t>(import_detail::append(records, record));
}

Result<std::uint32_t> ShapeTable::add_generated(std::span<const PrimitiveInstance> instances, const DMat4& to_frame) {
    Triangles triangles;
    for (const PrimitiveInstance& instance : instances) {
        DRFT_TRY(add_to_soup(context_, layout_, instance, "the collision", triangles.soup, to_frame));
        note_material(layout_.primitive(instance.node, instance.primitive).material, triangles);
    }
    ShapeRecord record = {ShapeKind::generated};
    const bool is_hull = instances[0].role == CollisionRole::hull;
    DRFT_TRY(is_hull ? store_hull(corners_used(triangles.soup), 0, record) : store_mesh(triangles, record));
    generated_frames.resize(records.size());
    generated_frames.push_back(inverse(to_frame));
    generated_triangles += is_hull ? 0 : triangles.materials.size();
    return static_cast<std::uint32_t>(import_detail::append(records, record));
}

Result<TriangleSoup> hull_surface(std::span<const Vec3> cloud) {
    DRFT_TRY_ASSIGN(const ReducedHull hull, reduce_to_hull(cloud));
    TriangleSoup soup = {{hull.shape.points().begin(), hull.shape.points().end()}, {}};
    for (std::size_t face = 0; face < hull.shape.face_count(); ++face)
        for (std::size_t i = 2; i < hull.shape.face_loop(face).size(); ++i)
            for (const std::size_t corner : {std::size_t{0}, i - 1, i})
                soup.indices.push_back(hull.shape.face_loop(face)[corner]);
    return soup;
}

Status add_shape_surface(BakeContext& context, const SceneShape& shape, std::span<const SceneMesh> meshes,
                         const DMat4& matrix, float plane_reach, TriangleSoup& soup) {
    TriangleSoup own;
    for (const SceneShape::Piece& piece : shape.pieces)
        DRFT_TRY(add_piece(context, piece, meshes[piece.mesh], {}, own));
    if (shape.kind <= SceneShapeKind::plane) {
        DRFT_TRY_ASSIGN(own, primitive_surface(shape, plane_reach));
    } else if (shape.kind == SceneShapeKind::hull && !own.indices.empty()) {
        DRFT_TRY_ASSIGN(own, hull_surface(corners_used(own)));
    }
    return soup.add(context, own, matrix, "a collider");
}

} // namespace drft::bake_detail
