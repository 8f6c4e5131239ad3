// Whether a body that has come down on something stands on it, or hangs on its rim.

#include "collide/set/set_rays.hpp"
#include "collide/set/swept_body.hpp"

#include <tuple>

namespace drft::collide_detail {
namespace {

/// The least Y of a normal that gives support, and the drop a metre of that slope.
constexpr double least_support = 0.3, steepest_drop = 3.18;
/// Ground this far below the feet still bears them.
constexpr double ground_tolerance = 0.004;

// Each of these is zero if the centre is over the footprint, and otherwise the horizontal unit vector off it.

Vec3 way_off_plain_box(const DAabb& box, DVec3 centre) {
    const auto side = [&](std::size_t axis) {
        return centre[axis] > box.max[axis] ? 1.0F : centre[axis] < box.min[axis] ? -1.0F : 0.0F;
    };
    return normalize(Vec3{side(0), 0, side(2)});
}

/// The footprint is the extent along the horizontal part of each face's normal. The view is seen from the centre.
Vec3 way_off_faces(const ConvexShape& shape, Quat rotation, const ConvexView& view) {
    const Mat3 turn = rotation_matrix(rotation);
    Vec3 way;
    float farthest = 0;
    for (const Vec3 own_normal : shape.face_normals()) {
        const Vec3 level = (turn * own_normal) * Vec3{1, 0, 1};
        if (length(level) < 0.2F) continue;
        for (const Vec3 side : {normalize(level), Vec3{} - normalize(level)}) {
            const float outside = -dot(support(view, side), side);
            if (outside > farthest) farthest = outside, way = side;
        }
    }
    return way;
}

struct Outside {
    float distance = 0;
    Vec3 way = {};
};

/// The footprint is the true outline from above. The view is seen from the centre.
Outside outside_outline(const ConvexView& view) {
    const Aabb bounds = bounds_of(view);
    const auto near = proximity(view, capsule_view({0, bounds.min.y - 1, 0}, {0, bounds.max.y + 1, 0}, 0));
    if (!near || near->distance <= 0) return {};
    return {near->distance, normalize(near->normal * Vec3{1, 0, 1})};
}

/// From the nearest of the triangles at the height of the contact.
Vec3 way_off_surface(const SetState& set, const Blocker& blocker, DVec3 centre, DAabb feet) {
    feet.min.y = feet.max.y = blocker.point.y;
    const auto order = [](const Outside& of) { return std::tuple(of.distance, of.way.x, of.way.z); };
    std::optional<Outside> nearest;
    triangles_around(set, blocker.candidate, grown(feet, 2 * sweep_skin), [&](const WorldTriangle& triangle) {
        if (triangle.normal.y <= 0) return;
        const Outside outside = outside_outline(triangle.view(centre));
        if (!nearest || order(outside) < order(*nearest)) nearest = outside;
    });
    return nearest ? nearest->way : Vec3{};
}

Vec3 way_off_solid(const SetState& set, const Candidate& solid, DVec3 centre) {
    if (solid.solid() == Solid::plain_box) return way_off_plain_box(solid.bounds(), centre);
    const Collider& collider = set.collider_of(solid);
    const ConvexShape& shape = collider.shape();
    const ConvexView view = solid_view(set, solid, centre);
    const bool is_polytope = shape.radius() == 0 && shape.face_count() > 2;
    return is_polytope ? way_off_faces(shape, collider.pose().rotation, view) : outside_outline(view).way;
}

/// Whether what lies under the centre carries on from the contact: it is no lower than the contact's plane, as beyond a
/// seam or in a hollow, or its own plane rises to the contact, as beyond a ridge.
bool has_ground_under(const SetState& set, const Blocker& blocker, DVec3 centre) {
    const DVec3 contact = blocker.point + DVec3{0, sweep_skin - ground_tolerance, 0};
    const double lowest = contact.y - steepest_drop * length((centre - contact) * DVec3{1, 0, 1});
    const auto ground = first_on_ray(set, {centre, {0, std::min(lowest - centre.y, -sweep_skin), 0}}, {});
    if (!ground) return false;
    if (dot(ground->position - contact, to_double(blocker.normal)) >= 0) return true;
    return ground->normal.y >= least_support && dot(ground->position - contact, to_double(ground->normal)) >= 0;
}

} // namespace

void find_footing(SweptBody& body, const SetState& set, const Blocker& blocker, const DAabb& feet) {
    if (blocker.normal.y < least_support) {
        body.contact_support = false;
        return;
    }
    const bool on_surface = blocker.candidate.solid() == Solid::surface;
    Vec3 way_off = on_surface ? Vec3{} : way_off_solid(set, blocker.candidate, body.position);
    if ((!on_surface && way_off == Vec3{}) || has_ground_under(set, blocker, body.position)) return;
    if (on_surface) way_off = way_off_surface(set, blocker, body.position, feet);
    body.contact_support = way_off == Vec3{};
    body.contact_rim = way_off;
}

} // namespace drft::collide_detail
