#pragma once

#include <drft/base/math.hpp>

namespace drft::collide_detail {

/// Takes points and directions between the world and the space of something at a pose.
class PoseFrame {
public:
    /// The position is read a number at a time: a wider load would wait for the stores that just made the pose.
    DRFT_INLINE explicit PoseFrame(const Pose& pose)
        : origin_{pose.position.x, pose.position.y, pose.position.z}, turned_(pose.rotation != Quat{}) {
        if (turned_) rotation_ = normalize(to_double(pose.rotation));
    }

    DRFT_INLINE DVec3 local_direction(DVec3 world) const {
        return turned_ ? rotate(conjugate(rotation_), world) : world;
    }
    DRFT_INLINE DVec3 local_point(DVec3 world) const { return local_direction(world - origin_); }
    DRFT_INLINE DVec3 world_direction(DVec3 local) const { return turned_ ? rotate(rotation_, local) : local; }
    DRFT_INLINE DVec3 world_point(DVec3 local) const { return origin_ + world_direction(local); }
    Quat local_rotation(Quat world) const {
        return turned_ ? to_float(conjugate(rotation_) * to_double(world)) : world;
    }

private:
    DVec3 origin_;
    DQuat rotation_;
    bool turned_;
};

} // namespace drft::collide_detail
