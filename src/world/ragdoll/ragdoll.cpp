// Puts a fitted ragdoll in a world, moves it, and reads its pose back.

#include "world/ragdoll/ragdoll_data.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft {

using namespace world_detail;

namespace {

/// Flesh: of the torque that holds a limb out level, what resists its turning; and how fast a spin dies away, in 1/s.
constexpr double joint_friction = 0.04;
constexpr float spin_damping = 1;

using BoneFrames = std::array<RigidFrame, most_bones>;

/// Where a pose has the bodies, in the file's space.
Result<BoneFrames> frames_of(const RagdollData& data, std::span<const Mat4> matrices, const Pose& place) {
    if (!matrices.empty() && matrices.size() != data.rest_matrices.size())
        return Error(ErrorCode::invalid_argument, "the pose has %zu matrices, and the ragdoll's file has %zu nodes",
                     matrices.size(), data.rest_matrices.size());
    if (!is_finite(place.position) || !is_finite(place.rotation))
        return Error(ErrorCode::invalid_argument, "a ragdoll's place is not finite");
    BoneFrames frames;
    for (std::size_t i = 0; i < data.bones.size(); ++i) {
        frames[i] = matrices.empty() ? data.designs[i].rest : data.designs[i].frame_at(matrices[data.bones[i].node]);
        if (!is_finite(frames[i].position) || !is_finite(frames[i].rotation))
            return Error(ErrorCode::invalid_argument, "the matrix of node %u is not finite", data.bones[i].node);
    }
    return frames;
}

Status check_added(const RagdollData& data, const PhysicsWorld& world) {
    const auto is_held = [&](const RagdollBone& bone) { return world.holds(bone.body); };
    if (std::ranges::all_of(data.bones, is_held)) return {};
    return Error(ErrorCode::not_found, "the ragdoll, or one of its bodies, is not in this world");
}

Status check_seconds(double seconds) {
    if (seconds == 0 || (seconds >= 1e-6 && seconds <= 1)) return {};
    return Error(ErrorCode::invalid_argument, "a ragdoll's step is %g s; it must be 0, or from 1e-06 to 1", seconds);
}

Status make_kind(PhysicsWorld& world, BodyId body, BodyKind kind) {
    DRFT_TRY_ASSIGN(const BodyState state, world.state(body));
    return state.kind == kind ? Status() : world.set_kind(body, kind);
}

Status carry(PhysicsWorld& world, BodyId body, const RigidFrame& target, double seconds) {
    DRFT_TRY(make_kind(world, body, BodyKind::kinematic));
    if (seconds > 0) return world.move_to(body, target.pose(), seconds);
    DRFT_TRY(world.set_pose(body, target.pose()));
    return world.set_velocity(body, {});
}

Status add_bones(RagdollData& data, PhysicsWorld& world, const RagdollOptions& options) {
    DRFT_TRY_ASSIGN(const BoneFrames frames, frames_of(data, options.matrices, options.place));
    for (std::size_t i = 0; i < data.bones.size(); ++i) {
        RagdollBone& bone = data.bones[i];
        const BoneDesign& design = data.designs[i];
        DRFT_TRY_ASSIGN(bone.body,
                        world.add_body(design.shape, {.pose = (RigidFrame::of(options.place) * frames[i]).pose(),
                                                      .linear_velocity = options.linear_velocity,
                                                      .friction = options.friction,
                                                      .layer = options.layer,
                                                      .mask = options.mask,
                                                      .key = options.first_key + i,
                                                      .user_data = options.user_data,
                                                      .custom_mass = {static_cast<float>(design.mass)},
                                                      .angular_damping = spin_damping}));
        for (std::size_t other = 0; other < i; ++other)
            if ((design.ignored >> other & 1) != 0) DRFT_TRY(world.ignore_pair(data.bones[other].body, bone.body));
        if (i == 0) continue;
        JointOptions joint = {.kind = JointKind::six_dof,
                              .body_a = data.bones[bone.parent].body,
                              .body_b = bone.body,
                              .anchor_a = design.socket.position,
                              .anchor_b = DVec3{},
                              .frame_a = to_float(design.socket.rotation),
                              .frame_b = Quat{},
                              .friction = static_cast<float>(joint_friction * design.limb_torque)};
        std::ranges::copy(design.limits, joint.angular);
        DRFT_TRY_ASSIGN(bone.joint, world.add_joint(joint));
    }
    return {};
}

} // namespace

Result<Ragdoll> Ragdoll::create(const LazyFile& file, PhysicsWorld& world, const RagdollOptions& options,
                                Allocator* allocator) {
    DRFT_TRY_ASSIGN(Ragdoll ragdoll, fit(file, {}, allocator));
    DRFT_TRY(ragdoll.add_to(world, options));
    return ragdoll;
}

Result<Ragdoll> Ragdoll::fit(const LazyFile& file, const RagdollFitOptions& options, Allocator* allocator) {
    Ragdoll ragdoll;
    ragdoll.data_ = Owned<RagdollData>::make(allocator, allocator);
    if (!ragdoll.data_) return no_room_for_ragdoll();
    DRFT_TRY(fit_ragdoll(file, options, *ragdoll.data_));
    return ragdoll;
}

Result<Ragdoll> Ragdoll::clone() const {
    Allocator* const allocator = data_->bones.allocator();
    Ragdoll other;
    other.data_ = Owned<RagdollData>::make(allocator, allocator);
    if (!other.data_ || !other.data_->bones.append(data_->bones) || !other.data_->designs.append(data_->designs) ||
        !other.data_->rest_matrices.append(data_->rest_matrices) ||
        !other.data_->bone_of_node.append(data_->bone_of_node))
        return no_room_for_ragdoll();
    for (RagdollBone& bone : other.data_->bones) bone = {bone.node, bone.parent};
    return other;
}

Status Ragdoll::add_to(PhysicsWorld& world, const RagdollOptions& options) {
    if (std::ranges::any_of(bones(), [](const RagdollBone& bone) { return bone.body != BodyId(); }))
        return Error(ErrorCode::invalid_argument, "the ragdoll is in a world already");
    Status added = add_bones(*data_, world, options);
    if (!added) static_cast<void>(remove_from(world));
    return added;
}

Status Ragdoll::remove_from(PhysicsWorld& world) {
    for (RagdollBone& bone : data_->bones) {
        if (world.holds(bone.body)) DRFT_TRY(world.remove_body(bone.body));
        bone = {bone.node, bone.parent};
    }
    return {};
}

Status Ragdoll::follow(PhysicsWorld& world, double seconds, std::span<const Mat4> matrices, const Pose& place) const {
    DRFT_TRY(check_added(*data_, world));
    DRFT_TRY(check_seconds(seconds));
    DRFT_TRY_ASSIGN(const BoneFrames frames, frames_of(*data_, matrices, place));
    for (std::size_t i = 0; i < bones().size(); ++i)
        DRFT_TRY(carry(world, bones()[i].body, RigidFrame::of(place) * frames[i], seconds));
    return {};
}

Status Ragdoll::drive(PhysicsWorld& world, double seconds, std::span<const Mat4> matrices,
                      const RagdollDrive& drive) const {
    DRFT_TRY(check_added(*data_, world));
    DRFT_TRY(check_seconds(seconds));
    for (const auto& [name, number] :
         {std::pair("hertz", drive.hertz), {"damping_ratio", drive.damping_ratio}, {"strength", drive.strength}})
        if (!(number >= 0 && number <= 1000))
            return Error(ErrorCode::invalid_argument, "a ragdoll's %s is %g; it must be from 0 to 1000", name,
                         double{number});
    DRFT_TRY_ASSIGN(const BoneFrames frames, frames_of(*data_, matrices, drive.place.value_or(Pose())));
    DRFT_TRY(drive.place ? carry(world, bones()[0].body, RigidFrame::of(*drive.place) * frames[0], seconds)
                         : make_kind(world, bones()[0].body, BodyKind::dynamic));
    const double omega = 2 * pi * drive.hertz;
    for (std::size_t i = 1; i < bones().size(); ++i) {
        const BoneDesign& design = data_->designs[i];
        DRFT_TRY(make_kind(world, bones()[i].body, BodyKind::dynamic));
        if (!world.holds(bones()[i].joint)) continue;
        const DQuat socket = frames[bones()[i].parent].rotation * design.socket.rotation;
        DRFT_TRY(world.set_orientation_motor(
            bones()[i].joint, {.rotation = to_float(conjugate(socket) * frames[i].rotation),
                               .max_torque = omega > 0 ? static_cast<float>(drive.strength * design.limb_torque) : 0,
                               .spring = {static_cast<float>(design.limb_inertia * omega * omega),
                                          static_cast<float>(2 * drive.damping_ratio * design.limb_inertia * omega)}}));
    }
    return {};
}

Status Ragdoll::go_limp(PhysicsWorld& world) const {
    DRFT_TRY(check_added(*data_, world));
    for (const RagdollBone& bone : bones()) {
        DRFT_TRY(make_kind(world, bone.body, BodyKind::dynamic));
        if (world.holds(bone.joint)) DRFT_TRY(world.set_orientation_motor(bone.joint, {}));
    }
    return {};
}

Status Ragdoll::pose_nodes(const PhysicsWorld& world, Array<Mat4>& posed, std::span<const Mat4> matrices,
                           const Pose& place) const {
    DRFT_TRY(check_added(*data_, world));
    DRFT_TRY_ASSIGN(const BoneFrames frames, frames_of(*data_, matrices, place));
    DMat4 moves[most_bones];
    for (std::size_t i = 0; i < bones().size(); ++i) {
        DRFT_TRY_ASSIGN(const BodyState state, world.state(bones()[i].body));
        moves[i] = (RigidFrame::of(place).inverse() * RigidFrame::of(state.pose) * frames[i].inverse()).matrix();
    }
    if (matrices.empty()) matrices = data_->rest_matrices;
    if (!posed.resize(matrices.size())) return out_of_memory("the nodes' poses");
    for (std::size_t node = 0; node < matrices.size(); ++node) {
        const std::uint32_t bone = data_->bone_of_node[node];
        posed[node] = bone == no_bone ? matrices[node] : to_float(moves[bone] * to_double(matrices[node]));
    }
    return {};
}

std::span<const RagdollBone> Ragdoll::bones() const {
    return data_->bones;
}

} // namespace drft
