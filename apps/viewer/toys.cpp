#include "toys.hpp"

#include "base/internal/frames.hpp"
#include "base/internal/try.hpp"
#include "mannequin.hpp"

#include <drft/anim/rig.hpp>
#include <drft/format/mesh_builder.hpp>
#include <drft/world/ragdoll.hpp>

#include <vector>

namespace drft::viewer {
namespace {

constexpr Paint red = {{0.85F, 0.08F, 0.05F}}, yellow = {{0.9F, 0.6F, 0.08F}}, blue = {{0.08F, 0.3F, 0.85F}},
                grey = {{0.5F, 0.5F, 0.5F}}, black = {{0.02F, 0.02F, 0.025F}};

class Projectile final : public Toy {
public:
    Projectile(PhysicsWorld& world, Renderer& renderer, ToyKind kind) : Toy(world, renderer), kind_(kind) {}

private:
    Status build(const Pose& pose, Vec3 velocity) override {
        const BodyOptions options = {.pose = pose,
                                     .linear_velocity = velocity,
                                     .angular_velocity = cross(Vec3{0, 3, 0}, normalize(velocity)),
                                     .density = 300,
                                     .restitution = kind_ == ToyKind::ball ? 0.5F : 0.1F,
                                     .angular_damping = 0.5F};
        constexpr Vec3 half = {0.2F, 0.2F, 0.2F};
        if (kind_ == ToyKind::ball)
            return add_piece(ConvexShape::sphere(0.2), options,
                             MeshBuilder().add_sphere({}, 0.2F, red, 24, 12).build());
        if (kind_ == ToyKind::crate)
            return add_piece(ConvexShape::box(half), options, MeshBuilder().add_box({}, half, yellow).build());
        return add_piece(ConvexShape::cylinder(0.17, 0.25), options,
                         MeshBuilder().add_cylinder({}, 0.17F, 0.25F, {0, 1, 0}, blue, 24).build());
    }

    ToyKind kind_;
};

class Car final : public Toy {
public:
    Car(PhysicsWorld& world, Renderer& renderer) : Toy(world, renderer) {}

    Status draw(double share) override {
        DRFT_TRY(world_.list_wheels(vehicle_, wheels_));
        const RigidFrame back = RigidFrame::of(pose(share)) * RigidFrame::of(pose()).inverse();
        for (const WheelState& wheel : wheels_) wheel_->draw((back * RigidFrame::of(wheel.pose)).pose());
        return Toy::draw(share);
    }
    VehicleId vehicle() const override { return vehicle_; }

private:
    Status build(const Pose& pose, Vec3) override {
        DRFT_TRY_ASSIGN(vehicle_, world_.add_car({.pose = pose}));
        DRFT_TRY_ASSIGN(const VehicleState state, world_.state(vehicle_));
        DRFT_TRY(add_piece(state.chassis, MeshBuilder()
                                              .add_box({0, 0.62F, 0}, {0.82F, 0.26F, 2.1F}, red)
                                              .add_box({0, 1.08F, -0.25F}, {0.74F, 0.2F, 1.05F}, black)
                                              .add_box({0, 1.31F, -0.25F}, {0.76F, 0.03F, 1.05F}, red)
                                              .add_box({0, 0.7F, 2.1F}, {0.7F, 0.06F, 0.02F}, yellow)
                                              .build()));
        DRFT_TRY_ASSIGN(wheel_, DrawnMesh::upload(renderer_, MeshBuilder()
                                                                 .add_cylinder({}, 0.34F, 0.11F, {1, 0, 0}, black, 20)
                                                                 .add_box({}, {0.12F, 0.2F, 0.05F}, grey)
                                                                 .build()));
        return world_.drive(vehicle_, {.handbrake = 1});
    }

    VehicleId vehicle_;
    std::unique_ptr<DrawnMesh> wheel_;
    Array<WheelState> wheels_;
};

class Doll final : public Toy {
public:
    Doll(PhysicsWorld& world, Renderer& renderer) : Toy(world, renderer) {}

    Status draw(double share) override {
        DRFT_TRY(ragdoll_->pose_nodes(world_, matrices_, {}, pose()));
        DRFT_TRY(rig_->to_palette(matrices_, palette_));
        mesh_->draw(pose(share), palette_, 1.5F);
        return {};
    }

private:
    Status build(const Pose& pose, Vec3) override {
        DRFT_TRY_ASSIGN(bytes_, write_mannequin());
        DRFT_TRY_ASSIGN(file_, LazyFile::open(bytes_));
        DRFT_TRY_ASSIGN(rig_, Rig::open(*file_));
        DRFT_TRY_ASSIGN(mesh_, DrawnMesh::upload(renderer_, file_->read_mesh(0)));
        palette_.resize(rig_->joint_nodes().size());
        const Pose tipped = {pose.position + DVec3{0, 1, 0}, pose.rotation * axis_angle({0.8F, 0, 0.6F}, 0.4F)};
        DRFT_TRY_ASSIGN(ragdoll_, Ragdoll::create(*file_, world_, {.place = tipped}));
        for (const RagdollBone& bone : ragdoll_->bones()) DRFT_TRY(add_piece(bone.body));
        return {};
    }

    Array<std::byte> bytes_;
    std::optional<LazyFile> file_;
    std::optional<Rig> rig_;
    std::optional<Ragdoll> ragdoll_;
    std::unique_ptr<DrawnMesh> mesh_;
    Array<Mat4> matrices_;
    std::vector<Mat4> palette_;
};

class Flag final : public Toy {
public:
    Flag(PhysicsWorld& world, Renderer& renderer) : Toy(world, renderer) {}
    ~Flag() override { static_cast<void>(world_.remove_cloth(cloth_)); }

    Status draw(double share) override {
        DRFT_TRY_ASSIGN(const ClothState state, world_.state(cloth_));
        DRFT_TRY(world_.read_cloth(cloth_, positions_, normals_));
        DRFT_TRY(mesh_->move_vertices(positions_, normals_));
        mesh_->draw({state.origin});
        return Toy::draw(share);
    }

private:
    Status build(const Pose& pose, Vec3) override {
        static constexpr Material two_sided = {.color = {1, 1, 1}, .roughness = 0.9F, .double_sided = true};
        constexpr ClothGrid grid = {2.1F, 1.4F, 24, 16};
        DRFT_TRY(add_piece(ConvexShape::capsule(0.04, 2.5),
                           {.kind = BodyKind::fixed, .pose = {pose.position + DVec3{0, 2.5, 0}}},
                           MeshBuilder().add_capsule({}, 0.04F, 2.5F, grey).build()));
        std::vector<ClothPin> pins;
        for (std::uint32_t row = 0; row < grid.rows; ++row) pins.push_back({row * grid.columns});
        const Quat rightward = pose.rotation * Quat{0, 1, 0, 0};
        const Pose top = {pose.position + to_double(rotate(rightward, Vec3{0.07F, 4.95F, 0})), rightward};
        DRFT_TRY_ASSIGN(cloth_, world_.add_cloth(grid, {.pose = top, .pins = pins, .fabric = {.density = 0.1F}}));
        DRFT_TRY(world_.set_wind(cloth_, {rotate(rightward, Vec3{8, 0, 2})}));

        DRFT_TRY_ASSIGN(const ClothState state, world_.state(cloth_));
        positions_.resize(state.vertex_count);
        normals_.resize(state.vertex_count);
        std::vector<Vec3> colors;
        for (std::uint32_t i = 0; i < state.vertex_count; ++i)
            colors.push_back((i / grid.columns / 4 % 2 == 0 ? blue : yellow).color);
        const std::vector<float> no_glow(state.vertex_count);
        const Mesh mesh = {.positions = positions_,
                           .normals = normals_,
                           .colors = colors,
                           .emissive = no_glow,
                           .indices = state.indices};
        DRFT_TRY_ASSIGN(mesh_, DrawnMesh::upload(renderer_, OwnedMesh{mesh}, two_sided));
        return {};
    }

    ClothId cloth_;
    std::unique_ptr<DrawnMesh> mesh_;
    std::vector<Vec3> positions_, normals_;
};

/// Square with the world's axes, as a fluid is.
class Pool final : public Toy {
public:
    Pool(PhysicsWorld& world, Renderer& renderer) : Toy(world, renderer) {}
    ~Pool() override { static_cast<void>(world_.remove_fluid(fluid_)); }

    Status draw(double share) override {
        water_->draw({foot_});
        return Toy::draw(share);
    }

private:
    Status add_box(Vec3 at, Vec3 half, const Paint& paint, BodyOptions options) {
        options.pose.position = foot_ + to_double(at);
        return add_piece(ConvexShape::box(half), options, MeshBuilder().add_box({}, half, paint).build());
    }
    Status build(const Pose& pose, Vec3) override {
        static constexpr Material clear = {.color = {1, 1, 1}, .roughness = 0.1F, .opacity = 0.55F};
        constexpr float half = 1.8F, depth = 0.7F;
        foot_ = pose.position;
        for (const float side : {-half, half}) {
            DRFT_TRY(add_box({side, 0.3F, 0}, {0.08F, 0.5F, half + 0.08F}, grey, {.kind = BodyKind::fixed}));
            DRFT_TRY(add_box({0, 0.3F, side}, {half - 0.08F, 0.5F, 0.08F}, grey, {.kind = BodyKind::fixed}));
        }
        const Quat tilt = axis_angle({0.6F, 0, 0.8F}, 0.5F);
        DRFT_TRY(add_box({-0.7F, 1.5F, 0.4F}, {0.3F, 0.3F, 0.3F}, yellow, {.pose = {{}, tilt}, .density = 200}));
        DRFT_TRY(add_box({0.6F, 2, -0.5F}, {0.7F, 0.08F, 0.35F}, red, {.pose = {{}, tilt}, .density = 500}));
        DRFT_TRY(add_box({0.5F, 2.5F, 0.8F}, {0.15F, 0.15F, 0.15F}, black, {.pose = {{}, tilt}, .density = 2500}));
        DRFT_TRY_ASSIGN(fluid_, world_.add_fluid({{foot_ - DVec3{half, 1, half}, foot_ + DVec3{half, depth, half}}}));
        DRFT_TRY_ASSIGN(water_, DrawnMesh::upload(renderer_,
                                                  MeshBuilder()
                                                      .add_ground_quad({-half, depth, -half}, {-half, depth, half},
                                                                       {half, depth, half}, {half, depth, -half}, blue)
                                                      .build(),
                                                  clear));
        return {};
    }

    DVec3 foot_;
    FluidId fluid_;
    std::unique_ptr<DrawnMesh> water_;
};

std::unique_ptr<Toy> make_toy(ToyKind kind, PhysicsWorld& world, Renderer& renderer) {
    switch (kind) {
    case ToyKind::car: return std::make_unique<Car>(world, renderer);
    case ToyKind::ragdoll: return std::make_unique<Doll>(world, renderer);
    case ToyKind::flag: return std::make_unique<Flag>(world, renderer);
    case ToyKind::pool: return std::make_unique<Pool>(world, renderer);
    default: return std::make_unique<Projectile>(world, renderer, kind);
    }
}

} // namespace

Result<std::unique_ptr<Toy>> Toy::create(ToyKind kind, PhysicsWorld& world, Renderer& renderer, const Pose& pose,
                                         Vec3 velocity) {
    std::unique_ptr<Toy> toy = make_toy(kind, world, renderer);
    DRFT_TRY(toy->build(pose, velocity));
    return toy;
}

Toy::~Toy() {
    for (const Piece& piece : pieces_) static_cast<void>(world_.remove_body(piece.body));
}

Pose Toy::Piece::pose_at(double share) const {
    const DQuat a = to_double(before.rotation), b = to_double(now.rotation);
    const double from = (conjugate(a) * b).w < 0 ? share - 1 : 1 - share;
    const DQuat between = {a.x * from + b.x * share, a.y * from + b.y * share, a.z * from + b.z * share,
                           a.w * from + b.w * share};
    return {before.position + (now.position - before.position) * share, to_float(normalize(between))};
}

Status Toy::add_piece(BodyId body) {
    DRFT_TRY_ASSIGN(const BodyState state, world_.state(body));
    pieces_.push_back({body, nullptr, state.pose, state.pose});
    return {};
}

Status Toy::add_piece(BodyId body, const Result<OwnedMesh>& mesh) {
    DRFT_TRY(add_piece(body));
    DRFT_TRY_ASSIGN(pieces_.back().mesh, DrawnMesh::upload(renderer_, mesh));
    return {};
}

Status Toy::add_piece(const Result<ConvexShape>& shape, const BodyOptions& options, const Result<OwnedMesh>& mesh) {
    if (!shape) return shape.error();
    DRFT_TRY_ASSIGN(const BodyId body, world_.add_body(*shape, options));
    return add_piece(body, mesh);
}

Status Toy::tick() {
    for (Piece& piece : pieces_) {
        DRFT_TRY_ASSIGN(const BodyState state, world_.state(piece.body));
        piece.before = std::exchange(piece.now, state.pose);
    }
    return {};
}

Status Toy::draw(double share) {
    for (const Piece& piece : pieces_)
        if (piece.mesh) piece.mesh->draw(piece.pose_at(share));
    return {};
}

} // namespace drft::viewer
