#include <drft/collide/convex_shape.hpp>

#include "collide/convex/polytope_of.hpp"
#include "collide/convex/shape_data.hpp"

#include <algorithm>
#include <cmath>

namespace drft {

using namespace collide_detail;

namespace {

constinit const ShapeData empty_data;

const ShapeData& or_empty(const ShapeData* data) {
    return data != nullptr ? *data : empty_data;
}

} // namespace

ConvexShape::ConvexShape(const ConvexShape& other) : data_(other.data_) {
    if (data_ != nullptr) data_->references.fetch_add(1, std::memory_order_relaxed);
}

void ConvexShape::release() {
    if (data_->references.fetch_sub(1, std::memory_order_acq_rel) == 1)
        allocator_or_default(data_->allocator)
            .deallocate(const_cast<ShapeData*>(data_), data_->bytes, alignof(ShapeData));
}

ConvexKind ConvexShape::kind() const {
    if (data_ == nullptr) return ConvexKind::hull;
    switch (data_->core) {
    case Core::point: return ConvexKind::sphere;
    case Core::segment: return ConvexKind::capsule;
    case Core::cylinder: return ConvexKind::cylinder;
    case Core::box: return ConvexKind::box;
    default: return ConvexKind::hull;
    }
}

std::span<const Vec3> ConvexShape::points() const {
    return {or_empty(data_).points, or_empty(data_).point_count};
}

double ConvexShape::radius() const {
    return or_empty(data_).radius;
}

double ConvexShape::side_radius() const {
    return or_empty(data_).side_radius;
}

std::size_t ConvexShape::face_count() const {
    return or_empty(data_).polytope.face_count;
}

Plane ConvexShape::face_plane(std::size_t face) const {
    DRFT_ASSERT(face < face_count());
    const Plane plane =
        data_->core == Core::box ? box_plane(data_->ends[0], data_->ends[1], face) : data_->polytope.planes[face];
    return {plane.normal, static_cast<float>(plane.distance + dot(to_double(plane.normal), to_double(data_->centre)))};
}

std::span<const std::uint8_t> ConvexShape::face_loop(std::size_t face) const {
    DRFT_ASSERT(face < face_count());
    return {data_->loops + data_->polytope.loop_starts[face], data_->loops + data_->polytope.loop_starts[face + 1]};
}

std::span<const Vec3> ConvexShape::face_normals() const {
    return {or_empty(data_).normals, or_empty(data_).normal_count};
}

std::span<const Vec3> ConvexShape::edge_directions() const {
    return {or_empty(data_).directions, or_empty(data_).direction_count};
}

double ConvexShape::bounding_radius() const {
    const std::span<const Vec3> all = points();
    double farthest = 0;
    for (const Vec3 point : all) {
        double distance = length(to_double(point));
        if (data_->core == Core::cylinder) {
            const DVec3 axis = normalize(to_double(all[1]) - to_double(all[0]));
            const double along = dot(axis, to_double(point));
            const double across = length(cross(axis, to_double(point))) + data_->side_radius;
            distance = square_root(along * along + across * across);
        }
        farthest = std::max(farthest, distance);
    }
    return farthest + radius();
}

DAabb ConvexShape::bounds() const {
    return bounds({});
}

DAabb ConvexShape::bounds(const Pose& pose) const {
    if (data_ == nullptr) return {};
    const DMat3 rotation = rotation_matrix(to_double(pose.rotation));
    const std::span<const Vec3> all = points();
    DAabb box;
    for (const Vec3 point : all) box = merge(box, rotation * to_double(point));
    DVec3 growth = {data_->radius, data_->radius, data_->radius};
    if (data_->core == Core::cylinder)
        growth += disc_extent(normalize(rotation * (to_double(all[1]) - to_double(all[0])))) * data_->side_radius;
    return {(box.min - growth) + pose.position, (box.max + growth) + pose.position};
}

std::size_t ConvexShape::bytes() const {
    return or_empty(data_).bytes;
}

} // namespace drft
