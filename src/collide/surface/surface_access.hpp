#pragma once

#include "collide/surface/height_grid.hpp"
#include "collide/surface/mesh_queries.hpp"

namespace drft {

struct SurfaceAccess {
    /// Null for a mesh.
    static const collide_detail::HeightGrid* grid(Surface surface) {
        return surface.kind_ == Surface::Kind::heightfield
                   ? static_cast<const collide_detail::HeightGrid*>(surface.data_)
                   : nullptr;
    }
    static collide_detail::MeshView mesh(Surface surface) { return collide_detail::MeshView(surface.data_); }
};

namespace collide_detail {

/// `volume.path` is finite and has a length.
void sweep_surface(Surface surface, const SweptVolume& volume, SweepVisitor visit);

/// Offers the triangles that may be within `reach` metres of the box, some more than once; `visit` returns the reach
/// that it wants from then on.
void approach_surface(Surface surface, const Aabb& box, float reach, FunctionRef<float(const Triangle&)> visit);

/// Takes points and directions between the world and the space of something at a pose.
class PoseFrame {
public:
    explicit PoseFrame(const Pose& pose) : origin_(pose.position), turned_(pose.rotation != Quat{}) {
        if (turned_) rotation_ = normalize(to_double(pose.rotation));
    }

    DVec3 local_direction(DVec3 world) const { return turned_ ? rotate(conjugate(rotation_), world) : world; }
    DVec3 local_point(DVec3 world) const { return local_direction(world - origin_); }
    DVec3 world_direction(DVec3 local) const { return turned_ ? rotate(rotation_, local) : local; }
    DVec3 world_point(DVec3 local) const { return origin_ + world_direction(local); }
    Quat local_rotation(Quat world) const {
        return turned_ ? to_float(conjugate(rotation_) * to_double(world)) : world;
    }

private:
    DVec3 origin_;
    DQuat rotation_;
    bool turned_;
};

/// Finite, and with a length.
inline bool is_castable(const Ray& ray) {
    return is_finite(ray.origin) && is_finite(ray.delta) && ray.delta != DVec3{};
}

} // namespace collide_detail
} // namespace drft
