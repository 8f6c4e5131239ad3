#include "collide/convex/contact_feature.hpp"
#include "collide/convex/penetration.hpp"
#include "collide/convex/polytope_of.hpp"
#include "collide/convex/separating_axis.hpp"

#include <algorithm>
#include <cmath>

namespace drft::collide_detail {

namespace {

/// Whether the patch shows, to within the tolerance, how deep the shapes are known to be.
bool reaches(const ContactPatch& patch, float separation, float tolerance) {
    return std::any_of(patch.points, patch.points + patch.count,
                       [&](const ContactPoint& point) { return point.separation <= separation + tolerance; });
}

ContactPoint contact_at(const Proximity& nearest) {
    return {(nearest.on_a + nearest.on_b) * 0.5F, nearest.distance, contact_id(face_code, face_code)};
}

} // namespace

bool collide(const ConvexView& a, const ConvexView& b, float margin, Manifold& manifold, AxisCache* cache) {
    std::optional<Proximity> nearest;
    if (a.core == Core::point || b.core == Core::point) {
        nearest = proximity(a, b, margin);
        if (!nearest) return false;
        manifold.normal = nearest->normal;
        manifold.point_count = 1;
        manifold.points[0] = contact_at(*nearest);
        return true;
    }

    const float radii = a.radius + b.radius;
    const float size = std::min(core_size(a) + 2 * a.radius, core_size(b) + 2 * b.radius);
    // Beyond 400 m, rounding alone would be more than the 0.4 mm of a metre's shape.
    const float tolerance = std::max(4e-4F * std::min(1.0F, size), 1e-6F * size);
    ContactPatch patch;
    const auto finish = [&](Vec3 normal, float separation) {
        manifold.normal = normal;
        reduce_contacts({patch.points, patch.count}, size, manifold);
        // A corner that the clipping's slack let in, beside a steep face, can seem deeper than the shapes are.
        for (ContactPoint& point : std::span(manifold.points, manifold.point_count))
            point.separation = std::max(point.separation, separation - tolerance);
        return true;
    };
    // An axis is the true normal if the features that it picks are as deep as it says.
    const auto holds = [&](const SeparatingAxis& axis) {
        clip_along(a, b, axis.normal, margin, patch);
        return reaches(patch, axis.separation - radii, tolerance);
    };

    if (has_faces(a) && has_faces(b)) {
        const float reach = margin + radii;
        if (cache != nullptr && cache->kind != AxisCache::none) {
            const SeparatingAxis axis = cached_axis(a, b, *cache);
            if (axis.separation > reach) return false;
            // Another axis could be better only by as much as the shapes have sunk.
            if (axis.separation >= std::min(cache->separation - tolerance, -10 * tolerance) && holds(axis))
                return finish(axis.normal, axis.separation - radii);
        }
        const SeparatingAxis axis = best_axis(a, b, tolerance, reach);
        if (cache != nullptr) *cache = axis.features;
        if (axis.separation > reach) return false;
        if (holds(axis)) return finish(axis.normal, axis.separation - radii);
        if (axis.separation < -tolerance)
            nearest = with_radii(descend(CoreSupport(a), CoreSupport(b), normalize(to_double(axis.normal))), a, b);
    }

    if (!nearest) nearest = proximity(a, b, margin);
    if (!nearest || nearest->distance > margin) return false;
    clip_along(a, b, nearest->normal, margin, patch);
    if (!reaches(patch, nearest->distance, tolerance)) {
        patch.count = std::min(patch.count, ContactPatch::capacity - 1);
        patch.points[patch.count++] = contact_at(*nearest);
    }
    return finish(nearest->normal, nearest->distance);
}

bool collide_with_plane(const ConvexView& a, Vec3 point, Vec3 normal, float margin, Manifold& manifold) {
    const float size = core_size(a) + 2 * a.radius;
    const ContactFeature feature(a, normal, std::numeric_limits<float>::infinity());
    ContactPatch patch;
    for (std::uint32_t i = 0; i < feature.count; ++i) {
        const float separation = dot(normal, point - feature.corners[i]) - a.radius;
        if (separation <= margin)
            patch.points[patch.count++] = {feature.corners[i] + normal * (a.radius + separation / 2), separation,
                                           contact_id(corner_code(feature.numbers[i]), face_code)};
    }
    manifold.normal = normal;
    reduce_contacts({patch.points, patch.count}, size, manifold);
    return patch.count > 0;
}

} // namespace drft::collide_detail
