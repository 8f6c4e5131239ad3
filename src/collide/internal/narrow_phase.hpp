#pragma once

#include <drft/collide/hits.hpp>

#include "collide/internal/view.hpp"

#include <limits>
#include <optional>
#include <span>

// Exact tests between two views. All that goes in must be finite. Points are relative to the views' shared origin.

namespace drft::collide_detail {

struct Proximity {
    /// Negative by the depth where the views overlap.
    float distance;
    Vec3 on_a, on_b;
    /// Of unit length, from A toward B.
    Vec3 normal;
};

/// The closest points, or the shortest way out of an overlap. Nothing if the distance is over `max_distance`.
std::optional<Proximity> proximity(const ConvexView& a, const ConvexView& b,
                                   float max_distance = std::numeric_limits<float>::infinity());

/// The space between two views along a unit normal from A toward B; its width is negative where they overlap.
struct Slab {
    Vec3 normal;
    float width;
};

/// One that is more than half as wide as their distance, and as wide where they touch or overlap. It is quicker than
/// `proximity`, and likewise nothing if it is over `max_width`, which is not negative.
std::optional<Slab> slab_between(const ConvexView& a, const ConvexView& b, float max_width);

/// Whether the distance is at most `gap`, which is not negative. Quicker than `proximity`.
bool within(const ConvexView& a, const ConvexView& b, float gap = 0);

struct Impact {
    double fraction;
    /// On the target.
    Vec3 point;
    /// Of unit length, from the target toward what moves.
    Vec3 normal;
    /// The distance at that fraction. It is the gap, unless the cast started nearer.
    float distance;
};

/// Moves a view by up to `max_fraction` of `delta`, until it is `gap` from the target (to within a micrometre, and
/// never nearer). One that starts within the gap, or overlapping, hits at 0 if the move closes in along the normal
/// by more than 1e-5 of its length, and otherwise misses.
std::optional<Impact> cast(const ConvexView& moving, DVec3 delta, const ConvexView& target, float gap = 0,
                           double max_fraction = 1);

/// A ray that starts inside hits at 0, with the normal of the nearest way out. `delta` is not zero.
std::optional<Impact> cast_ray(const ConvexView& target, DVec3 origin, DVec3 delta, double max_fraction = 1);

/// The axis that a pair of polytopes was last found to be parted or pressed along. It is tried first the next time.
struct AxisCache {
    enum Kind : std::uint16_t { none, face_of_a, face_of_b, edges };
    Kind kind = none;
    std::uint8_t index_a = 0, index_b = 0;
    float separation = 0;
};

/// Contact ids use only this many low bits: A's feature above B's.
inline constexpr int contact_id_bits = 26;

/// Sets the manifold's normal and its one to four points, if the views are within `margin`. Each point's offset is
/// from the shared origin; `origin` and `triangle` are left alone.
bool collide(const ConvexView& a, const ConvexView& b, float margin, Manifold& manifold, AxisCache* cache = nullptr);

/// Contact points before they are reduced to four.
struct ContactPatch {
    static constexpr std::uint32_t capacity = 2 * Polytope::max_points;
    ContactPatch() {} // NOLINT(modernize-use-equals-default): leaves the points unwritten

    std::uint32_t count = 0;
    union {
        ContactPoint points[capacity];
    };
};

/// The corners of the area in which the face, edge or point that A turns toward the unit `normal` and the one that B
/// turns against it cover each other, seen along it. Separations are measured along it too, and points beyond
/// `margin` are left out. There may be none, as for a sphere whose centre is not over the other's face.
void clip_along(const ConvexView& a, const ConvexView& b, Vec3 normal, float margin, ContactPatch& patch);

/// Sets the manifold's points to at most four of these: the deepest, and those that span most area across its
/// normal, which must be set, for how far they are from touching. Of points that nearly coincide it keeps one. What
/// counts as near follows `size`, which is about the smaller shape's diameter.
void reduce_contacts(std::span<const ContactPoint> points, float size, Manifold& manifold);

/// Like `collide`, with B the half-space that lies beyond `point` along the unit `normal`.
bool collide_with_plane(const ConvexView& a, Vec3 point, Vec3 normal, float margin, Manifold& manifold);

} // namespace drft::collide_detail
