#include "walk_mode.hpp"

#include "base/internal/try.hpp"

#include <drft/format/mesh_builder.hpp>

#include <algorithm>

namespace drft::viewer {
namespace {

/// Metres: of the eye above the character's centre, and below the level at which things are lost.
constexpr double eye_height = 0.7, lost_depth = 20;
constexpr double throw_speed = 12;
constexpr std::size_t most_thrown = 200;
constexpr Material projectile_material = {.color = {1, 1, 1}, .roughness = 0.5F};

} // namespace

Result<std::unique_ptr<WalkMode>> WalkMode::open(PagedWorld& paged_world, std::optional<TriangleMesh> drawn,
                                                 Renderer& renderer, const Camera& camera) {
    std::unique_ptr<WalkMode> self(new WalkMode(*paged_world.world, renderer));
    self->bounds_ = drawn ? to_double(drawn->bounds()) : paged_world.ground_bounds();
    self->drawn_ = std::move(drawn);
    if (self->drawn_) {
        DRFT_TRY_ASSIGN(self->drawn_body_, self->world_.add_body(*self->drawn_));
    }
    DRFT_TRY(self->add_projectile(ConvexShape::sphere(0.2),
                                  MeshBuilder().add_sphere({}, 0.2F, {{0.85F, 0.08F, 0.05F}}, 24, 12).build()));
    DRFT_TRY(self->add_projectile(ConvexShape::box({0.2F, 0.2F, 0.2F}),
                                  MeshBuilder().add_box({}, {0.2F, 0.2F, 0.2F}, {{0.9F, 0.6F, 0.08F}}).build()));
    DRFT_TRY(self->add_projectile(
        ConvexShape::cylinder(0.17, 0.25),
        MeshBuilder().add_cylinder({}, 0.17F, 0.25F, {0, 1, 0}, {{0.08F, 0.3F, 0.85F}}, 24).build()));
    self->start_ = self->find_start(camera);
    DRFT_TRY_ASSIGN(self->character_, Character::create(self->start_));
    self->eye_before_ = self->eye_now_ = self->start_ + DVec3{0, eye_height, 0};
    return self;
}

WalkMode::~WalkMode() {
    static_cast<void>(world_.remove_body(drawn_body_));
    for (const Thrown& thrown : thrown_) static_cast<void>(world_.remove_body(thrown.body));
    for (const Projectile& projectile : projectiles_)
        for (const BufferHandle buffer : {projectile.part.vertices, projectile.part.indices})
            if (buffer) renderer_.destroy_buffer(buffer);
}

Status WalkMode::add_projectile(Result<ConvexShape> shape, const Result<OwnedMesh>& built) {
    if (!shape) return shape.error();
    if (!built) return built.error();
    const Mesh& mesh = built->mesh;
    const auto [vertex_count, index_count, attributes] = mesh.size();
    const Aabb bounds = {to_float(shape->bounds().min), to_float(shape->bounds().max)};
    Part& part = projectiles_
                     .emplace_back(Projectile{std::move(*shape),
                                              {.bounds = bounds,
                                               .vertex_count = vertex_count,
                                               .index_count = index_count,
                                               .material = &projectile_material}})
                     .part;
    DRFT_TRY_ASSIGN(part.indices, renderer_.create_buffer(BufferUse::indices, mesh.indices.size_bytes()));
    DRFT_TRY(renderer_.write_buffer(part.indices, 0, std::as_bytes(mesh.indices)));
    DRFT_TRY_ASSIGN(part.vertices, renderer_.create_buffer(BufferUse::vertices,
                                                           attribute_offset(vertex_count, 0, Attribute::specular)));
    for (const Attribute attribute : {Attribute::positions, Attribute::normals, Attribute::colors, Attribute::emissive})
        DRFT_TRY(renderer_.write_buffer(part.vertices, attribute_offset(vertex_count, 0, attribute),
                                        std::as_bytes(mesh.floats(attribute))));
    return {};
}

DVec3 WalkMode::find_start(const Camera& camera) const {
    const CharacterOptions sizes;
    const auto standing_under = [&](DVec3 from) -> std::optional<DVec3> {
        const auto hit = world_.cast_ray({from, {0, std::min(bounds_.min.y - from.y, 0.0) - 1, 0}});
        if (!hit || hit->normal.y < sizes.slope_cos) return {};
        return hit->position + DVec3{0, sizes.half_height + sizes.radius / hit->normal.y + 0.01, 0};
    };
    if (const auto under_camera = standing_under(camera.position)) return *under_camera;
    const DVec3 ahead = normalize(camera.target - camera.position), middle = centre(bounds_), size = extent(bounds_);
    if (const auto seen =
            world_.cast_ray({camera.position, ahead * (length(middle - camera.position) + length(size))})) {
        // It stands back from a wall, to have something to see.
        const DVec3 normal = to_double(seen->normal);
        for (const double back : {normal.y < sizes.slope_cos ? 8 : sizes.radius, 2.0, sizes.radius})
            if (const auto there = standing_under(seen->position + normal * back)) return *there;
    }

    const DVec3 over_middle = {middle.x, bounds_.max.y + 1, middle.z};
    std::optional<DVec3> nearest;
    constexpr int spread = 16;
    for (int i = -spread; i <= spread; ++i) {
        for (int j = -spread; j <= spread; ++j) {
            const auto place = standing_under(over_middle + size * DVec3{0.5 * i / spread, 0, 0.5 * j / spread});
            if (place && (!nearest || length(*place - middle) < length(*nearest - middle))) nearest = place;
        }
    }
    return nearest.value_or(over_middle);
}

Status WalkMode::tick(DVec3 ahead, FunctionRef<Status()> step_world) {
    if (controls.throws > 0) {
        --controls.throws;
        DRFT_TRY(throw_body(normalize(ahead)));
    }
    DRFT_TRY(step_world());
    const DVec3 forward = normalize(ahead * DVec3{1, 0, 1}), right = cross(forward, DVec3{0, 1, 0});
    const DVec3 velocity =
        (right * controls.direction.x + forward * controls.direction.z) * character_->options().max_speed;
    const bool jump = std::exchange(controls.jump_pressed, false) || controls.jump_held;
    DRFT_TRY(streamed_.move(*character_, tick_seconds, {.velocity = to_float(velocity), .jump = jump}));
    eye_before_ = eye_now_;
    if (character_->position().y < bounds_.min.y - lost_depth) {
        DRFT_TRY(character_->teleport(start_));
        eye_before_ = start_ + DVec3{0, eye_height, 0};
    }
    eye_now_ = character_->position() + DVec3{0, eye_height, 0};
    if (const double lag = eye_before_.y - eye_now_.y;
        character_->state() == CharacterState::grounded && std::abs(lag) > 1e-3)
        eye_now_.y += std::clamp(0.7 * lag, -0.3, 0.15);

    for (Thrown& thrown : thrown_) {
        DRFT_TRY_ASSIGN(const BodyState state, world_.state(thrown.body));
        thrown.before = std::exchange(thrown.now, state.pose);
        if (state.pose.position.y < bounds_.min.y - lost_depth) DRFT_TRY(world_.remove_body(thrown.body));
    }
    std::erase_if(thrown_, [&](const Thrown& thrown) { return !world_.holds(thrown.body); });
    return {};
}

Result<bool> WalkMode::advance(double seconds, DVec3 ahead, FunctionRef<Status()> step_world) {
    const DVec3 eye_was = eye();
    const bool had_motion = world_.counts().awake_bodies > 0;
    for (accumulated_seconds_ += std::min(seconds, longest_frame); accumulated_seconds_ >= tick_seconds;
         accumulated_seconds_ -= tick_seconds)
        DRFT_TRY(tick(ahead, step_world));
    const bool is_asked = controls.direction != DVec3{} || controls.jump_pressed || controls.throws > 0;
    return had_motion || is_asked || world_.counts().awake_bodies > 0 ||
           character_->state() != CharacterState::grounded || length(eye() - eye_was) > 1e-6;
}

Status WalkMode::throw_body(DVec3 direction) {
    if (thrown_.size() == most_thrown) {
        DRFT_TRY(world_.remove_body(thrown_.front().body));
        thrown_.pop_front();
    }
    const std::size_t projectile = throws_++ % projectiles_.size();
    // It starts within the capsule, where there is room, and leaves by no more than the way is clear.
    Pose pose = {character_->position() + DVec3{0, eye_height - 0.25, 0}};
    const auto in_the_way = world_.cast_shape(projectiles_[projectile].shape, pose, direction * 0.7);
    pose.position += direction * (0.7 * (in_the_way ? in_the_way->fraction : 1));
    DRFT_TRY_ASSIGN(const BodyId body,
                    world_.add_body(projectiles_[projectile].shape,
                                    {.pose = pose,
                                     .linear_velocity = to_float(direction * throw_speed) + character_->velocity(),
                                     .angular_velocity = to_float(cross(DVec3{0, 3, 0}, direction)),
                                     .density = 300,
                                     .restitution = projectile == 0 ? 0.5F : 0.1F,
                                     .angular_damping = 0.5F}));
    thrown_.push_back({body, projectile, pose, pose});
    return {};
}

DVec3 WalkMode::eye() const {
    return eye_before_ + (eye_now_ - eye_before_) * (accumulated_seconds_ / tick_seconds);
}

void WalkMode::draw() const {
    for (const auto& [body, projectile, before, now] : thrown_) {
        const DVec3 position =
            before.position + (now.position - before.position) * (accumulated_seconds_ / tick_seconds);
        Part part = projectiles_[projectile].part;
        part.transform = compose(to_float(position), now.rotation, Vec3{1, 1, 1});
        renderer_.draw(part);
    }
}

} // namespace drft::viewer
