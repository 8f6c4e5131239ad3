#include "collapse.hpp"

#include "base/internal/try.hpp"
#include "walk_mode.hpp"

#include <drft/anim/rig.hpp>

namespace drft::viewer {

Result<std::unique_ptr<Collapse>> Collapse::start(Bytes file, std::optional<std::uint32_t> clip, double seconds,
                                                  double floor_height) {
    auto self = std::make_unique<Collapse>();
    DRFT_TRY_ASSIGN(const LazyFile opened, LazyFile::open(file));
    DRFT_TRY_ASSIGN(const Rig rig, Rig::open(opened));
    DRFT_TRY_ASSIGN(LocalPose pose, rig.make_pose());
    DRFT_TRY_ASSIGN(self->world_, PhysicsWorld::create());
    PhysicsWorld& world = *self->world_;
    DRFT_TRY_ASSIGN(self->ragdoll_, Ragdoll::create(opened, world));
    self->last_animated_.resize(rig.nodes().size());
    for (const double step : {0.0, tick_seconds}) {
        if (clip) DRFT_TRY(rig.sample(*clip, seconds - tick_seconds + step, pose, ClipEnd::hold));
        DRFT_TRY(rig.to_matrices(pose, self->last_animated_));
        DRFT_TRY(self->ragdoll_->follow(world, step, self->last_animated_));
        DRFT_TRY(world.step(tick_seconds));
    }
    DRFT_TRY(self->ragdoll_->go_limp(world));

    DRFT_TRY_ASSIGN(const BodyState root, world.state(self->ragdoll_->bones()[0].body));
    const double half = 20 * std::max(root.centre_of_mass.y - floor_height, 1.0);
    DRFT_TRY_ASSIGN(const ConvexShape floor, ConvexShape::box(to_float(DVec3{half, half / 20, half})));
    const DVec3 middle = {root.pose.position.x, floor_height - half / 20, root.pose.position.z};
    DRFT_TRY(world.add_body(floor, {.kind = BodyKind::fixed, .pose = {middle}}));
    return self;
}

Result<bool> Collapse::advance(double seconds) {
    const bool moves = world_->counts().awake_bodies > 0;
    for (unstepped_seconds_ += std::min(seconds, longest_frame); unstepped_seconds_ >= tick_seconds;
         unstepped_seconds_ -= tick_seconds)
        DRFT_TRY(world_->step(tick_seconds));
    DRFT_TRY(ragdoll_->pose_nodes(*world_, posed_, last_animated_));
    return moves;
}

} // namespace drft::viewer
