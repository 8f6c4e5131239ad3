#include "walk_mode.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cmath>

namespace drft::viewer {
namespace {

/// Metres: of the eye above the character's centre, and below the level at which things are lost.
constexpr double eye_height = 0.7, lost_depth = 20;
constexpr double throw_speed = 12;
/// Metres: how far off toys are stood, and how far apart; how near a car must be to get in; and the eye behind it.
constexpr double toy_distance = 9, toy_spacing = 4, door_reach = 12, chase_distance = 7;

/// One more takes the place of the oldest.
std::ptrdiff_t most_of(ToyKind kind) {
    return kind < ToyKind::car ? 70 : kind == ToyKind::ragdoll ? 16 : 4;
}

} // namespace

Result<std::unique_ptr<WalkMode>> WalkMode::open(PagedWorld& paged_world, std::optional<TriangleMesh> drawn,
                                                 Renderer& renderer, const Camera& camera) {
    std::unique_ptr<WalkMode> self(new WalkMode(*paged_world.world, renderer));
    self->bounds_ = drawn ? to_double(drawn->bounds()) : paged_world.ground_bounds();
    self->drawn_ = std::move(drawn);
    if (self->drawn_) {
        DRFT_TRY_ASSIGN(self->drawn_body_, self->world_.add_body(*self->drawn_));
    }
    self->start_ = self->find_start(camera);
    DRFT_TRY_ASSIGN(self->character_, Character::create(self->start_));
    self->eye_before_ = self->eye_now_ = self->start_ + DVec3{0, eye_height, 0};
    return self;
}

WalkMode::~WalkMode() {
    static_cast<void>(world_.remove_body(drawn_body_));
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

Status WalkMode::walk(DVec3 forward) {
    const DVec3 right = cross(forward, DVec3{0, 1, 0});
    const DVec3 velocity =
        (right * controls.direction.x + forward * controls.direction.z) * character_->options().max_speed;
    const bool jump = std::exchange(controls.jump_pressed, false) || controls.jump_held;
    DRFT_TRY(streamed_.move(*character_, tick_seconds, {.velocity = to_float(velocity), .jump = jump}));
    if (character_->position().y < bounds_.min.y - lost_depth) {
        DRFT_TRY(character_->teleport(start_));
        eye_before_ = start_ + DVec3{0, eye_height, 0};
    }
    eye_now_ = character_->position() + DVec3{0, eye_height, 0};
    if (const double lag = eye_before_.y - eye_now_.y;
        character_->state() == CharacterState::grounded && std::abs(lag) > 1e-3)
        eye_now_.y += std::clamp(0.7 * lag, -0.3, 0.15);
    return {};
}

Status WalkMode::ride(DVec3 ahead) {
    const auto lock = [](double held) { return held > 0 ? 1.0F : held < 0 ? -1.0F : 0.0F; };
    DRFT_TRY_ASSIGN(const VehicleState car, world_.state(driven_->vehicle()));
    // A key is all or nothing, so at speed it asks for less.
    const float steering = lock(controls.direction.x) / (1 + car.speed * car.speed / 120);
    controls.jump_pressed = false;
    DRFT_TRY(world_.drive(
        driven_->vehicle(),
        {.throttle = lock(controls.direction.z), .steering = steering, .handbrake = controls.jump_held ? 1.0F : 0.0F}));
    const DVec3 over = driven_->pose().position + DVec3{0, 2.4, 0}, back = normalize(ahead) * -chase_distance;
    const auto wall = world_.cast_ray({over, back}, {.ignore = car.chassis});
    eye_now_ = over + back * (wall ? 0.9 * wall->fraction : 1);
    return {};
}

Status WalkMode::use_door() {
    if (Toy* const car = std::exchange(driven_, nullptr)) {
        const Pose pose = car->pose();
        DRFT_TRY(world_.drive(car->vehicle(), {.brake = 1, .handbrake = 1}));
        DRFT_TRY_ASSIGN(const VehicleState state, world_.state(car->vehicle()));
        const DVec3 seat = pose.position + DVec3{0, 1.2, 0}, aside = to_double(rotate(pose.rotation, Vec3{1.8F, 0, 0}));
        const bool is_blocked = world_.ray_hits({seat, aside * 1.3}, {.ignore = state.chassis});
        return character_->teleport(seat + (is_blocked ? DVec3{0, 1.5, 0} : aside));
    }
    double nearest = door_reach;
    for (const auto& [kind, toy] : toys_) {
        const double distance = length(toy->pose().position - character_->position());
        if (kind != ToyKind::car || distance > nearest) continue;
        nearest = distance;
        driven_ = toy.get();
    }
    return {};
}

Status WalkMode::tick(DVec3 ahead, FunctionRef<Status()> step_world) {
    const DVec3 forward = normalize(ahead * DVec3{1, 0, 1}, {0, 0, -1});
    if (controls.throws > 0) {
        --controls.throws;
        if (driven_ == nullptr) DRFT_TRY(throw_body(normalize(ahead)));
    }
    DRFT_TRY(stand_toys(forward));
    const auto is_lost = [&](const auto& entry) {
        return entry.second->pose().position.y < bounds_.min.y - lost_depth;
    };
    const bool falls = driven_ != nullptr && driven_->pose().position.y < bounds_.min.y - lost_depth;
    if (std::exchange(controls.door_pressed, false) || falls) DRFT_TRY(use_door());
    std::erase_if(toys_, [&](const auto& entry) { return is_lost(entry) && entry.second.get() != driven_; });
    DRFT_TRY(step_world());
    for (const auto& [kind, toy] : toys_) DRFT_TRY(toy->tick());
    eye_before_ = eye_now_;
    return driven_ != nullptr ? ride(ahead) : walk(forward);
}

Result<bool> WalkMode::advance(double seconds, DVec3 ahead, FunctionRef<Status()> step_world) {
    const DVec3 eye_was = eye();
    const bool had_motion = world_.counts().awake_bodies > 0;
    for (accumulated_seconds_ += std::min(seconds, longest_frame); accumulated_seconds_ >= tick_seconds;
         accumulated_seconds_ -= tick_seconds)
        DRFT_TRY(tick(ahead, step_world));
    const bool is_asked = controls.direction != DVec3{} || controls.jump_pressed || controls.throws > 0 ||
                          controls.door_pressed || !controls.wanted.empty();
    const bool flies_a_flag =
        std::ranges::any_of(toys_, [](const auto& entry) { return entry.first == ToyKind::flag; });
    return had_motion || is_asked || flies_a_flag || driven_ != nullptr || world_.counts().awake_bodies > 0 ||
           character_->state() != CharacterState::grounded || length(eye() - eye_was) > 1e-6;
}

Status WalkMode::add_toy(ToyKind kind, const Pose& pose, Vec3 velocity) {
    const auto is_alike = [&](const auto& entry) { return entry.first == kind && entry.second.get() != driven_; };
    if (std::ranges::count_if(toys_, is_alike) >= most_of(kind)) toys_.erase(std::ranges::find_if(toys_, is_alike));
    DRFT_TRY_ASSIGN(std::unique_ptr<Toy> toy, Toy::create(kind, world_, renderer_, pose, velocity));
    toys_.emplace_back(kind, std::move(toy));
    return {};
}

Status WalkMode::throw_body(DVec3 direction) {
    // It starts within the capsule, where there is room, and leaves by no more than the way is clear.
    Pose pose = {character_->position() + DVec3{0, eye_height - 0.25, 0}};
    DRFT_TRY_ASSIGN(const ConvexShape room, ConvexShape::sphere(0.3));
    const auto in_the_way = world_.cast_shape(room, pose, direction * 0.7);
    pose.position += direction * (0.7 * (in_the_way ? in_the_way->fraction : 1));
    const auto kind = static_cast<ToyKind>(throws_++ % static_cast<std::size_t>(ToyKind::car));
    return add_toy(kind, pose, to_float(direction * throw_speed) + character_->velocity());
}

Status WalkMode::stand_toys(DVec3 forward) {
    const std::vector<ToyKind> wanted = std::exchange(controls.wanted, {});
    const Quat facing = axis_angle({0, 1, 0}, static_cast<float>(std::atan2(forward.x, forward.z)));
    const DVec3 right = cross(forward, DVec3{0, 1, 0}), from = eye_now_ + DVec3{0, 1, 0};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const double place = static_cast<double>(i) - static_cast<double>(wanted.size() - 1) / 2;
        DVec3 way = forward * toy_distance + right * (toy_spacing * place);
        if (const auto wall = world_.cast_ray({from, way * 1.3})) way *= std::max(1.3 * wall->fraction - 0.3, 0.0);
        const auto ground = world_.cast_ray({from + way, {0, -lost_depth, 0}});
        if (ground) DRFT_TRY(add_toy(wanted[i], {ground->position, facing}));
    }
    return {};
}

DVec3 WalkMode::turned(DVec3 ahead, double seconds) const {
    if (driven_ == nullptr) return ahead;
    const DVec3 heading = to_double(rotate(driven_->pose().rotation, Vec3{0, 0, 1})) * DVec3{1, 0, 1};
    const DVec3 wanted = normalize(heading + DVec3{0, -0.2, 0}), now = normalize(ahead);
    return normalize(now + (wanted - now) * std::min(3 * seconds, 1.0), now) * length(ahead);
}

DVec3 WalkMode::eye() const {
    return eye_before_ + (eye_now_ - eye_before_) * (accumulated_seconds_ / tick_seconds);
}

Status WalkMode::draw() const {
    for (const auto& [kind, toy] : toys_) DRFT_TRY(toy->draw(accumulated_seconds_ / tick_seconds));
    return {};
}

} // namespace drft::viewer
