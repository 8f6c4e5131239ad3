#include "collide/mesh/contact_gatherer.hpp"

#include <drft/collide/surface_queries.hpp>

#include "base/internal/hash.hpp"
#include "collide/internal/facet.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace drft {
namespace collide_detail {
namespace {

/// Metres by which something may stand out from a face and still be flush with it.
constexpr float flush_tolerance = 1e-3F;
/// Metres. Sunk no deeper than this below a triangle's plane, a shape may be resting on it.
constexpr float resting_depth = 0.01F;
/// Cosines: of normals that are the same but for rounding, and of those near enough to share a manifold.
constexpr float same_normal = 0.999999F, like_normal = 0.9995F;

/// Whether the edge, or either edge of the corner, that a triangle turns toward `push` is convex.
bool leads_with_convex_edge(const Facet& facet, Vec3 push, unsigned convex_edges) {
    const Vec3 sideways = normalize(push - facet.normal * dot(push, facet.normal));
    unsigned lead = 0;
    for (unsigned corner = 1; corner < 3; ++corner)
        if (dot(sideways, facet.corners[corner] - facet.corners[lead]) > 0) lead = corner;
    const unsigned after = (lead + 1) % 3, before = (lead + 2) % 3;
    const auto is_level_with = [&](unsigned other) {
        return dot(sideways, normalize(facet.corners[lead] - facet.corners[other])) < 0.01F;
    };
    const unsigned edges = is_level_with(after)    ? 1U << lead
                           : is_level_with(before) ? 1U << before
                                                   : 1U << lead | 1U << before;
    return (edges & convex_edges) != 0;
}

/// Whether the point lies over the triangle, and at least `inset` from its convex edges.
bool is_clear_of_convex_edges(const Facet& facet, unsigned convex_edges, Vec3 point, float inset) {
    for (unsigned edge = 0; edge < 3; ++edge) {
        const Vec3 from = facet.corners[edge], along = facet.corners[(edge + 1) % 3] - from;
        const float needed = inset > 0 && (convex_edges >> edge & 1U) != 0 ? inset * length(along) : 0;
        if (dot(cross(along, point - from), facet.normal) < needed) return false;
    }
    return true;
}

/// A quick test for the small triangles that lie in a sphere's or capsule's bounds but under its curve.
bool is_beyond_round_shape(const ConvexView& view, float margin, Vec3 a, Vec3 b, Vec3 c) {
    if (view.core != Core::point && view.core != Core::segment) return false;
    const Vec3 from = view.placement.apply(view.points[0]);
    const Vec3 axis = view.core == Core::point ? Vec3{} : view.placement.apply(view.points[1]) - from;
    const Vec3 nearest = from + axis * std::clamp(dot(a - from, axis) / (dot(axis, axis) + 1e-30F), 0.0F, 1.0F);
    const Vec3 away = normalize(a - nearest);
    const float reach = std::max(dot(away, from), dot(away, from + axis)) + view.radius + margin;
    return std::min({dot(away, a), dot(away, b), dot(away, c)}) > reach + 1e-4F * (1 + __builtin_fabsf(reach));
}

bool has_face_toward(const ConvexView& piece, Vec3 direction) {
    const Vec3 own = unrotate(piece.placement.rotation, direction);
    switch (piece.core) {
    case Core::box: return max_component(abs(own)) >= same_normal;
    case Core::cylinder: return __builtin_fabsf(dot(own, normalize(piece.points[1] - piece.points[0]))) >= same_normal;
    case Core::polytope:
        return std::any_of(piece.polytope->planes, piece.polytope->planes + piece.polytope->face_count,
                           [&](const Plane& plane) { return dot(own, plane.normal) >= same_normal; });
    default: return false;
    }
}

std::span<const ContactPoint> points_of(const Manifold& manifold) {
    return {manifold.points, manifold.point_count};
}

Vec3 on_obstacle(const Manifold& manifold, const ContactPoint& point) {
    return point.offset + manifold.normal * (0.5F * point.separation);
}

/// For a round shape, the centre of the ball that makes the contact.
Vec3 ball_centre(const Manifold& manifold, const ContactPoint& point, float radius) {
    return point.offset - manifold.normal * (0.5F * point.separation + radius);
}

void name_points_by_triangle(Manifold& manifold) {
    if (manifold.triangle == no_triangle) return;
    for (ContactPoint& point : std::span(manifold.points, manifold.point_count))
        point.id = static_cast<std::uint32_t>(mix_bits(std::uint64_t{manifold.triangle} << 32 | point.id));
}

} // namespace

ContactGatherer::ContactGatherer(const ConvexShape& shape, const Pose& pose, float margin)
    : shape_(shape), pose_(pose), view_(view_of(shape, pose, pose.position)), centre_(centre(bounds_of(view_))),
      margin_(margin) {
    std::iota(order_, order_ + capacity, std::uint8_t{0});
}

void ContactGatherer::add(std::uint64_t tag, Surface surface, const Pose& surface_pose) {
    const ShapeOnSurface placed(shape_, pose_, surface_pose);
    const auto relative = [&](Vec3 corner) {
        return to_float(placed.frame.world_direction(to_double(corner) - placed.origin));
    };
    surface.visit_triangles(placed.bounds(margin_), [&](const Triangle& triangle) {
        const Vec3 a = relative(triangle.corners[0]), b = relative(triangle.corners[1]),
                   c = relative(triangle.corners[2]);
        if (is_beyond_round_shape(view_, margin_, a, b, c)) return true;
        const Facet facet(a, b, c);
        if (!facet.is_degenerate()) add_triangle(tag, triangle, facet);
        return true;
    });
}

void ContactGatherer::add(std::uint64_t tag, const ConvexView& obstacle, AxisCache* cache) {
    Candidate& candidate = next_candidate(tag, obstacle, no_triangle);
    if (!collide(view_, obstacle, margin_, candidate.manifold, cache)) return;
    candidate.on_face = has_face_toward(obstacle, -candidate.manifold.normal);
    accept(candidate);
}

void ContactGatherer::add_triangle(std::uint64_t tag, const Triangle& triangle, const Facet& facet) {
    const Vec3 lowest = support(view_, -facet.normal);
    const float gap = facet.height_of(lowest);
    if (gap > margin_) return;
    const bool in_front = facet.height_of(centre_) >= 0;
    Candidate& candidate = next_candidate(tag, facet.view(), triangle.index);

    // A shape that is barely sunk is pushed by the face alone, unless it could leave sooner over a convex edge.
    const bool is_resting = gap > -resting_depth;
    const bool only_face =
        triangle.convex_edges == 0 || is_clear_of_convex_edges(facet, triangle.convex_edges, lowest, -gap);
    if (!(in_front && is_resting && only_face)) {
        if (!collide(view_, candidate.piece, margin_, candidate.manifold)) return;
        const Vec3 push = -candidate.manifold.normal;
        const float facing = dot(push, facet.normal);
        if (facing < -1e-3F) return;
        candidate.on_face = facing >= same_normal;
        if (candidate.on_face || leads_with_convex_edge(facet, push, triangle.convex_edges)) {
            name_points_by_triangle(candidate.manifold);
            return accept(candidate);
        }
    }
    // The interior-edge rule. A shape that reaches far below the face only grazes its side, unless it stands over it.
    if (in_front && (is_resting || facet.covers(centre_)) && press_along(-facet.normal, candidate)) accept(candidate);
}

ContactGatherer::Candidate& ContactGatherer::next_candidate(std::uint64_t tag, const ConvexView& piece,
                                                            std::uint32_t triangle) {
    if (count_ == capacity) consolidate();
    return *new (&candidates_[order_[count_]])
        Candidate{{{.origin = pose_.position, .triangle = triangle}, tag}, piece, 0, false, false};
}

void ContactGatherer::accept(Candidate& candidate) {
    candidate.measure();
    ++count_;
}

void ContactGatherer::Candidate::measure() {
    separation = std::ranges::min(points_of(manifold), {}, &ContactPoint::separation).separation;
}

/// Makes the contact that the piece has with this normal, from the part of the shape that lies over it. False if
/// none does: a contact with the whole plane would hold a shape up beyond a ledge.
bool ContactGatherer::press_along(Vec3 normal, Candidate& candidate) const {
    ContactPatch patch;
    clip_along(view_, candidate.piece, normal, margin_, patch);
    if (patch.count == 0) return false;
    candidate.manifold.normal = normal;
    candidate.on_face = true;
    reduce_contacts({patch.points, patch.count}, candidate.manifold);
    name_points_by_triangle(candidate.manifold);
    return true;
}

/// Whether all that makes a contact is flush with, or behind, the plane of another.
bool ContactGatherer::gives_way(const Candidate& candidate, const Candidate& shield) const {
    const Manifold &own = candidate.manifold, &other = shield.manifold;
    if (candidate.merged || dot(own.normal, other.normal) >= same_normal) return false;
    if (!shield.on_face) {
        // A shape can pivot about an edge, so one shields only the very ball that touches it.
        const bool is_round = view_.core == Core::point || view_.core == Core::segment;
        const Vec3 apart =
            ball_centre(own, own.points[0], view_.radius) - ball_centre(other, other.points[0], view_.radius);
        if (!is_round || own.point_count != 1 || dot(apart, apart) > flush_tolerance * flush_tolerance) return false;
    }
    const Vec3 in_plane = on_obstacle(other, other.points[0]);
    const auto is_behind = [&](Vec3 point) { return dot(other.normal, in_plane - point) <= flush_tolerance; };
    // A face that rises from the plane is a real slope or wall, even where it is touched at its foot.
    if (candidate.on_face) return is_behind(support(candidate.piece, -other.normal));
    return std::ranges::all_of(points_of(own),
                               [&](const ContactPoint& point) { return is_behind(on_obstacle(own, point)); });
}

void ContactGatherer::sort(float face_lead) {
    const auto rank = [&](std::uint8_t slot) {
        const Candidate& candidate = candidates_[slot];
        return std::tuple(candidate.separation - (candidate.on_face ? face_lead : 0), candidate.tag,
                          candidate.manifold.triangle, slot);
    };
    std::sort(order_, order_ + count_, [&](std::uint8_t a, std::uint8_t b) { return rank(a) < rank(b); });
}

void ContactGatherer::consolidate() {
    // A face comes before an edge that is as deep but for rounding.
    sort(1e-4F);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count_; ++i) {
        Candidate& candidate = candidates_[order_[i]];
        const auto find_among = [&](std::size_t begin, std::size_t end, auto matches) -> Candidate* {
            for (std::size_t k = begin; k < end; ++k)
                if (matches(candidates_[order_[k]])) return &candidates_[order_[k]];
            return nullptr;
        };
        const Candidate* shield =
            find_among(0, kept, [&](const Candidate& other) { return gives_way(candidate, other); });
        // The hidden side of a tile can be pressed deeper than the floor that hides it.
        if (shield == nullptr && candidate.on_face)
            shield = find_among(i + 1, count_, [&](const Candidate& other) {
                return other.on_face && !other.merged && gives_way(candidate, other) && !gives_way(other, candidate);
            });
        if (shield != nullptr) {
            if (!shield->on_face || !press_along(shield->manifold.normal, candidate)) continue;
            candidate.measure();
        }

        Candidate* group = find_among(0, kept, [&](const Candidate& deeper) {
            return deeper.tag == candidate.tag && dot(deeper.manifold.normal, candidate.manifold.normal) >= like_normal;
        });
        if (group == nullptr) {
            if (kept < max_manifolds) std::swap(order_[kept++], order_[i]);
        } else if (view_.core != Core::point) { // A ball has one point in any direction, and the group has it.
            ContactPoint points[2 * Manifold::max_points];
            ContactPoint* end = std::ranges::copy(points_of(group->manifold), points).out;
            end = std::ranges::copy(points_of(candidate.manifold), end).out;
            reduce_contacts({points, end}, group->manifold);
            group->measure();
            group->merged = true;
        }
    }
    count_ = kept;
}

std::size_t ContactGatherer::finish() {
    if (count_ < 2) return count_;
    consolidate();
    // Giving way can change a contact's depth.
    sort(0);
    return count_;
}

} // namespace collide_detail

std::size_t find_contacts(const ConvexShape& shape, const Pose& pose, Surface surface, const Pose& surface_pose,
                          float margin, std::span<Manifold> out) {
    if (!collide_detail::can_query(shape, pose, surface_pose) || !(margin >= 0)) return 0;
    collide_detail::ContactGatherer gatherer(shape, pose, margin);
    gatherer.add(0, surface, surface_pose);
    const std::size_t count = std::min(gatherer.finish(), out.size());
    for (std::size_t i = 0; i < count; ++i) out[i] = gatherer[i].manifold;
    return count;
}

} // namespace drft
