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
    /// The point of the outline that is nearest.
    Vec3 edge = {};
};

/// The footprint is the true outline from above. The view is seen from the centre.
Outside outside_outline(const ConvexView& view) {
    const Aabb bounds = bounds_of(view);
    const auto near = proximity(view, capsule_view({0, bounds.min.y - 1, 0}, {0, bounds.max.y + 1, 0}, 0));
    if (!near || near->distance <= 0) return {};
    return {near->distance, normalize(near->normal * Vec3{1, 0, 1}), near->on_a};
}

/// From the nearest of the triangles at the height of the contact.
Outside outside_surface(const SetState& set, const Blocker& blocker, DVec3 centre, DAabb feet) {
    feet.min.y = feet.max.y = blocker.point.y;
    const auto order = [](const Outside& of) { return std::tuple(of.distance, of.way.x, of.way.z, -of.edge.y); };
    std::optional<Outside> nearest;
    triangles_around(set, blocker.candidate, grown(feet, 2 * sweep_skin), [&](const WorldTriangle& triangle) {
        if (triangle.normal.y == 0 || (triangle.normal.y < 0 && !triangle.two_sided)) return;
        const Outside outside = outside_outline(triangle.view(centre));
        if (!nearest || order(outside) < order(*nearest)) nearest = outside;
    });
    return nearest.value_or(Outside{});
}

Vec3 way_off_solid(const SetState& set, const Candidate& solid, DVec3 centre) {
    if (solid.solid() == Solid::plain_box) return way_off_plain_box(solid.bounds(), centre);
    const Collider& collider = set.collider_of(solid);
    const ConvexShape& shape = collider.shape();
    const ConvexView view = solid_view(set, solid, centre);
    const bool is_polytope = shape.radius() == 0 && shape.face_count() > 2;
    return is_polytope ? way_off_faces(shape, collider.pose().rotation, view) : outside_outline(view).way;
}

/// The first thing under `from`, down to where the steepest slope from `contact` would be.
std::optional<ColliderHit> ground_under(const SetState& set, DVec3 from, DVec3 contact) {
    const double lowest = contact.y - steepest_drop * length((from - contact) * DVec3{1, 0, 1});
    return first_on_ray(set, {from, {0, std::min(lowest - from.y, -sweep_skin), 0}}, {});
}

/// Whether ground is no lower than the contact's plane, as beyond a seam or in a hollow, or its own plane rises to the
/// contact, as beyond a ridge.
bool carries_on(const Hit& ground, DVec3 contact, Vec3 contact_normal) {
    if (dot(ground.position - contact, to_double(contact_normal)) >= 0) return true;
    return ground.normal.y >= least_support && dot(ground.position - contact, to_double(ground.normal)) >= 0;
}

Vec3 find_rim(const SetState& set, const Blocker& blocker, DVec3 centre, const DAabb& feet) {
    const bool on_surface = blocker.candidate.solid() == Solid::surface;
    const Vec3 way_off = on_surface ? Vec3{} : way_off_solid(set, blocker.candidate, centre);
    if (!on_surface && way_off == Vec3{}) return {};
    const DVec3 allowance = {0, ground_tolerance - sweep_skin, 0}, contact = blocker.point - allowance;
    const auto ground = ground_under(set, centre, contact);
    if (ground && carries_on(*ground, contact, blocker.normal)) return {};
    if (!on_surface) return way_off;

    // Uneven ground has a rim only where it breaks off.
    const Outside outside = outside_surface(set, blocker, centre, feet);
    const DVec3 edge = centre + to_double(outside.edge), beyond = edge + to_double(outside.way) * ground_tolerance;
    return ground && ground_under(set, {beyond.x, centre.y, beyond.z}, edge - allowance) ? Vec3{} : outside.way;
}

} // namespace

void find_footing(SweptBody& body, const SetState& set, const Blocker& blocker, const DAabb& feet) {
    const bool is_level_enough = blocker.normal.y >= least_support;
    body.contact_rim = is_level_enough ? find_rim(set, blocker, body.position, feet) : Vec3{};
    body.contact_support = is_level_enough && body.contact_rim == Vec3{};
}

} // namespace drft::collide_detail
