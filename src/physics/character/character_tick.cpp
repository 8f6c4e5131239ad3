// One move of a character: it is carried, steered, moved and set on the ground, and then it weighs on that.

#include "physics/character/capsule_moves.hpp"
#include "physics/character/character_body.hpp"
#include "physics/character/fast_bodies.hpp"
#include "physics/character/ground_body.hpp"

#include <algorithm>

namespace drft::physics_detail {
namespace {

/// Metres below the foot within which a surface is ground.
constexpr double ground_reach = 0.06;
/// Metres a second away from a surface at which the character is leaving it.
constexpr double leaving_speed = 0.01;

DVec3 capped(DVec3 v, double most) {
    const double size = length(v);
    return size > most ? v * (most / size) : v;
}

class Tick {
public:
    Tick(CharacterData& character, PhysicsWorld& world, double seconds, const CharacterInput& input)
        : self_(character), options_(character.options), world_(world), seconds_(seconds), input_(input),
          moves_(character, world, input.accept) {}

    void run() {
        const DVec3 before = self_.position;
        take_blows(self_, world_);
        ride();
        if (!self_.crusher)
            self_.position = struck_by_fast_bodies(self_, moves_, world_, self_.position - before, seconds_);
        if (input_.crouch) set_crouching(true);
        get_clear();
        if (!input_.crouch) set_crouching(false);
        steer();
        jump();
        const DVec3 start = self_.position;
        if (self_.is_grounded())
            walk();
        else
            fly();
        settle(self_.position - start);
        weigh_down();
        place_body(self_, world_);
    }

private:
    /// Goes with the point of its ground that it stood on.
    void ride() {
        Footing& footing = self_.footing;
        if (!self_.is_grounded() && length(self_.drift) * seconds_ > options_.radius / 8) {
            has_drifted_ = true;
            const Slide slide = carry(self_.drift * seconds_);
            self_.position = slide.position;
            return lose_drift(slide);
        }
        if (!self_.is_grounded() || !footing.body) return;
        const Result<BodyState> ground = world_.state(footing.body);
        if (!ground) return;
        const DVec3 carried = GroundBody(self_, *ground, seconds_).carry();
        if (carried == DVec3{}) return;
        self_.position = carry(carried).position;
        footing.point += carried;
        // A jump in this move has been carried already.
        has_drifted_ = true;
    }

    /// The walls of a carriage have moved already, and may be past the character until it catches up.
    Slide carry(DVec3 delta) const {
        return moves_.shove(self_.position, delta, [&](BodyId body) {
            const Result<Vec3> velocity = world_.velocity_at(body, self_.position);
            return body != self_.footing.body && length(to_double(*velocity) * seconds_ - delta) > length(delta) / 4;
        });
    }

    /// Loses what it has against the motion of the first thing that it met.
    void lose_drift(const Slide& slide) {
        DVec3 own;
        if (!slide.met().empty() && !moves_.is_light(slide.met()[0].body))
            own = to_double(*world_.velocity_at(slide.met()[0].body, self_.position));
        self_.drift = self_.flattened(slide.barriers.clip(self_.drift - own) + own);
    }

    void get_clear() {
        const Clearing clearing =
            self_.crusher ? moves_.eased_out(self_.position, seconds_) : moves_.freed(self_.position);
        self_.position = clearing.position;
        self_.crusher = clearing.crusher;
        self_.crush_direction = clearing.crush_direction;
    }

    /// Its foot stays where it is.
    void set_crouching(bool crouching) {
        const double rise = self_.half_height(crouching) - self_.half_height(self_.crouching);
        if (rise > 0 && (self_.crusher || !moves_.has_headroom(2 * rise))) return;
        self_.position += self_.up * rise;
        self_.crouching = crouching;
    }

    void steer() {
        const double fastest =
            self_.crouching ? std::min(options_.max_speed, options_.crouch_speed) : options_.max_speed;
        const auto steered = [&](DVec3 v) { return input_.project_move ? self_.flattened(v) : v; };
        const DVec3 wanted = steered(capped(to_double(input_.velocity), fastest));
        const double rate = (length(wanted) > 1e-6 ? options_.acceleration : options_.deceleration) *
                            (self_.is_grounded() ? 1 : options_.air_control);
        self_.velocity += capped(wanted - steered(self_.velocity), rate * seconds_);
        if (self_.is_grounded() && rises_from(self_.velocity, self_.footing.normal)) self_.leave_ground();
    }

    bool rises_from(DVec3 velocity, DVec3 normal) const {
        return dot(velocity, self_.up) > leaving_speed && dot(velocity, normal) > leaving_speed;
    }

    void jump() {
        if (input_.jump && !self_.jump_held) self_.buffer_left = options_.jump_buffer_ticks + 1;
        self_.jump_held = input_.jump;
        const bool can_jump =
            self_.is_grounded() || (self_.footing.state == CharacterState::airborne && self_.coyote_left > 0);
        if (self_.buffer_left > 0 && can_jump) {
            // Running uphill, it must still outpace the slope.
            const DVec3 level = self_.flattened(self_.velocity), normal = self_.footing.normal;
            const double climb = self_.is_grounded() ? -dot(level, normal) / dot(self_.up, normal) : 0;
            self_.velocity = level + self_.up * std::max(options_.jump_speed, climb + options_.jump_speed / 2);
            self_.leave_ground();
            self_.buffer_left = self_.coyote_left = 0;
            self_.can_cut_jump = true;
            return;
        }
        if (self_.buffer_left > 0) --self_.buffer_left;
        if (self_.coyote_left > 0) --self_.coyote_left;
        const double rise = dot(self_.velocity, self_.up);
        if (self_.can_cut_jump && !input_.jump && rise > 0)
            self_.velocity += self_.up * (rise * (options_.jump_cutoff - 1));
        self_.can_cut_jump = self_.can_cut_jump && input_.jump && rise > 0;
    }

    void walk() {
        self_.velocity = self_.flattened(self_.velocity);
        const DVec3 stride = (self_.velocity + self_.belt) * seconds_;
        Slide slide = moves_.walk(self_.position, stride, self_.footing.contact_normal);
        if (std::ranges::any_of(slide.met(), [&](const Touch& touch) { return may_step_on(touch); })) {
            const auto stepped = moves_.step(self_.position, stride);
            if (stepped && dot(stepped->position - slide.position, stride) > 1e-3 * dot(stride, stride))
                slide = *stepped;
        }
        finish(slide);
    }

    /// What is light is pushed instead, unless the character is already on it.
    bool may_step_on(const Touch& touch) const {
        const double height = dot(touch.point - self_.footing.point, self_.up);
        return options_.step_height > 0 && height <= options_.step_height + 2 * character_skin &&
               (touch.body == self_.footing.body || !moves_.is_light(touch.body));
    }

    void fly() {
        const DVec3 down = self_.down == DVec3{} ? -self_.up : self_.down, normal = self_.footing.normal;
        self_.velocity -= down * (options_.gravity * seconds_);
        if (self_.footing.state == CharacterState::sliding)
            self_.velocity += normalize(down - normal * dot(down, normal)) * (options_.slide_boost * seconds_);
        const DVec3 drift = has_drifted_ ? DVec3{} : self_.drift;
        const Slide slide = moves_.fly(self_.position, (self_.velocity + drift) * seconds_);
        finish(slide);
        if (slide.left_on_landing == 0) return;
        self_.position = moves_
                             .walk(self_.position,
                                   self_.flattened(self_.velocity + (has_drifted_ ? DVec3{} : self_.drift)) *
                                       (seconds_ * slide.left_on_landing),
                                   self_.up)
                             .position;
    }

    /// Takes a slide's end, and loses the speed that went into what it met, but for what those bodies now have.
    void finish(const Slide& slide) {
        self_.position = slide.position;
        DVec3 shared;
        for (const Touch& touch : slide.met()) {
            const auto is_same_body = [&](const Touch& other) { return other.body == touch.body; };
            if (&*std::ranges::find_if(slide.met(), is_same_body) == &touch)
                shared += push(touch, self_.velocity - shared);
        }
        self_.velocity = slide.barriers.clip(self_.velocity - shared) + shared;
        if (!self_.is_grounded()) lose_drift(slide);
    }

    /// Meets a dynamic body without a bounce. Returns the part of `velocity` that the character keeps toward it.
    DVec3 push(const Touch& touch, DVec3 velocity) {
        const Result<BodyState> body = world_.state(touch.body);
        // Pushing what it stands on would drive both along, ever faster.
        if (!body || body->kind != BodyKind::dynamic || is_character_body(world_, touch.body) ||
            (self_.is_grounded() && touch.body == self_.footing.body))
            return {};
        const DVec3 way = -normalize(self_.flattened(touch.normal));
        const double approach = dot(velocity, way), speed = dot(to_double(body->linear_velocity) - self_.drift, way);
        const double share = options_.mass / (options_.mass + body->mass);
        const double gain = std::max(0.0, approach * options_.push_strength - speed) * share;
        if (approach <= 0 || (gain > 0 && !world_.apply_impulse(touch.body, to_float(way * (gain * body->mass)))))
            return {};
        return way * std::clamp(speed + gain, 0.0, approach);
    }

    /// Ground that the input describes, if the foot is near it.
    std::optional<Landing> described_ground(double reach, double allowed_depth) const {
        if (!input_.ground || self_.up != DVec3{0, 1, 0}) return {};
        const auto sample = input_.ground(self_.position);
        if (!sample || !is_finite(sample->normal)) return {};
        const DVec3 foot = {self_.position.x, sample->height, self_.position.z};
        const DVec3 rest = foot + self_.up * self_.height();
        const double gap = self_.position.y - rest.y;
        if (!(gap <= reach && gap >= -allowed_depth)) return {};
        const DVec3 normal = normalize(to_double(sample->normal), self_.up);
        return Landing{
            rest,
            {self_.can_stand_on(normal) ? CharacterState::grounded : CharacterState::sliding, normal, normal, foot}};
    }

    /// A character that was walking follows the ground down by a step, or by the steepest slope that it can walk.
    void settle(DVec3 moved) {
        const bool was_walking = self_.is_grounded();
        const DVec3 stride = self_.flattened(moved);
        const double slope = square_root(1 - options_.slope_cos * options_.slope_cos) / options_.slope_cos;
        const double follow =
            std::max(options_.step_height, length(stride) * slope) + std::max(0.0, dot(moved, self_.up));
        const double reach = was_walking ? std::max(ground_reach, follow + character_skin) : ground_reach;

        auto landing =
            moves_.find_ground(self_.position, reach, was_walking ? (self_.velocity + self_.belt) * seconds_ : DVec3{});
        const auto drop = [&] { return dot(self_.position - landing->position, self_.up); };
        if (!landing || drop() > ground_reach) {
            const double fall = std::max(0.0, -dot(moved, self_.up)) + length(stride) * slope;
            if (const auto described = described_ground(landing ? drop() : reach, std::max(reach, fall + ground_reach)))
                landing = described;
        }
        if (landing && landing->footing.state == CharacterState::sliding && drop() > ground_reach) landing.reset();
        if (!landing) return self_.leave_ground();
        if (landing->footing.state == CharacterState::grounded) return stand(*landing, was_walking);

        self_.leave_ground();
        // The round foot rolls over the rim of the top that it has just left, which is no slope.
        if (self_.coyote_left > 0 && drop() >= 0 && moves_.is_rim(landing->footing.point, landing->footing.normal))
            return;
        self_.footing = landing->footing;
        self_.coyote_left = 0;
        if (drop() >= 0) return;
        // Only described ground can have been sunk into. It pushes back as a wall would, and then as a slope.
        Barriers slope_barriers;
        slope_barriers.add(landing->footing.normal);
        slope_barriers.add(normalize(self_.flattened(landing->footing.normal)));
        self_.velocity = slope_barriers.clip(self_.velocity);
        self_.position += landing->footing.normal * (-drop() * landing->footing.normal.y);
    }

    void stand(const Landing& landing, bool was_walking) {
        const Footing& footing = landing.footing;
        const Result<BodyState> body = world_.state(footing.body);
        DVec3 ground_velocity;
        if (const Result<Vec3> velocity = world_.velocity_at(footing.body, footing.point))
            ground_velocity = to_double(*velocity);
        // Legs take up a fall, so a landing slips only where the ground rises faster than the character does.
        DVec3 before = self_.drift;
        if (!was_walking)
            before += self_.up * std::min(dot(ground_velocity, self_.up), std::max(dot(self_.velocity, self_.up), 0.0));
        const double grip = body ? GroundBody(self_, *body, seconds_).grip(ground_velocity - before) : 1;
        const DVec3 drift = grip < 1 ? before + (ground_velocity - before) * grip : ground_velocity;
        DVec3 belt;
        if (footing.material != MaterialId::none) {
            belt = to_double(rotate(body->pose.rotation, world_.material(footing.material)->surface_velocity));
            belt = self_.flattened(belt - footing.normal * dot(belt, footing.normal));
        }
        if (!was_walking) {
            const DVec3 relative = self_.velocity + self_.drift - drift - belt;
            if (rises_from(relative, footing.normal)) return self_.leave_ground();
            self_.velocity = self_.flattened(relative);
        }
        if (grip < 1) {
            const double kept = GroundBody(self_, *body, seconds_).kept_after(grip);
            const DVec3 held_back = before + (to_double(body->linear_velocity) - before) * kept;
            static_cast<void>(world_.set_velocity(footing.body, to_float(held_back),
                                                  body->angular_velocity * static_cast<float>(kept)));
        }
        sinking_ = dot(before - ground_velocity, self_.up) / seconds_;
        self_.position = landing.position;
        self_.drift = drift;
        self_.belt = belt;
        self_.footing = footing;
        if (body) self_.ground_pose = body->pose;
        self_.coyote_left = options_.coyote_ticks;
        self_.can_cut_jump = false;
    }

    /// Presses on a dynamic body underfoot throughout the world's next step.
    void weigh_down() {
        const Result<BodyState> body = world_.state(self_.footing.body);
        const bool bears = self_.is_grounded() && body && body->kind == BodyKind::dynamic &&
                           !is_character_body(world_, self_.footing.body);
        const BodyId loaded = bears ? self_.footing.body : BodyId{};
        const bool has_changed = loaded != self_.loaded_body;
        if (has_changed) {
            // The next plank of a bridge takes the load over, but a pebble beside it does not.
            const Result<BodyState> last = world_.state(self_.loaded_body);
            self_.load *= bears && last && last->mass > 0 ? std::min(body->mass / last->mass, 1.0F) : 0;
            if (last) static_cast<void>(world_.wake(self_.loaded_body));
            self_.loaded_body = loaded;
        }
        // By the world's gravity, so that it balances a body of its own mass.
        const double gravity = std::min(-dot(to_double(world_.options().gravity), self_.up), -options_.gravity);
        if (!bears || gravity <= 0) return;
        const GroundBody ground(self_, *body, seconds_);
        self_.load = ground.next_load(self_.load, gravity, sinking_);
        if (self_.load == 0) return;
        if (has_changed || length(self_.velocity) > leaving_speed || self_.load < ground.full_load(gravity) / 2)
            static_cast<void>(world_.wake(loaded));
        static_cast<void>(world_.apply_steady_force(loaded, to_float(self_.up * -self_.load), self_.footing.point));
    }

    CharacterData& self_;
    const CharacterOptions& options_;
    PhysicsWorld& world_;
    double seconds_;
    const CharacterInput& input_;
    CapsuleMoves moves_;
    /// Metres a second squared, downward, of the point that it stands on.
    double sinking_ = 0;
    /// The velocity that it has from its ground has moved it in this tick.
    bool has_drifted_ = false;
};

} // namespace

void tick(CharacterData& character, PhysicsWorld& world, double seconds, const CharacterInput& input) {
    Tick(character, world, seconds, input).run();
}

} // namespace drft::physics_detail
