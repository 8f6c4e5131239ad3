#include "base/internal/try.hpp"
#include "physics/character/capsule_moves.hpp"
#include "physics/character/character_body.hpp"

#include <tuple>

namespace drft {

using namespace physics_detail;

namespace {

constexpr double max_number = 1e6, max_coordinate = 1e9;

Status check_vector(const char* name, DVec3 value, double limit) {
    if (is_within(value, limit)) return {};
    return Error(ErrorCode::invalid_argument, "a character's %s must be finite and within %g, not (%g, %g, %g)", name,
                 limit, value.x, value.y, value.z);
}

Status set_direction(const char* name, Vec3 given, DVec3& direction) {
    DRFT_TRY(check_vector(name, to_double(given), std::numeric_limits<float>::max()));
    if (length(to_double(given)) >= 1e-6) direction = normalize(to_double(given));
    return {};
}

} // namespace

Status physics_detail::check_options(const CharacterOptions& options) {
    const struct {
        const char* name;
        double value, least = 0, most = max_number;
    } ranges[] = {
        {"radius", options.radius, 0.01},
        {"half_height", options.half_height},
        {"step_height", options.step_height},
        {"slope_cos", options.slope_cos, 0.05, 1},
        {"max_speed", options.max_speed},
        {"acceleration", options.acceleration},
        {"deceleration", options.deceleration},
        {"air_control", options.air_control},
        {"jump_speed", options.jump_speed},
        {"jump_cutoff", options.jump_cutoff},
        {"gravity", options.gravity, -max_number},
        {"coyote_ticks", static_cast<double>(options.coyote_ticks)},
        {"jump_buffer_ticks", static_cast<double>(options.jump_buffer_ticks)},
        {"slide_boost", options.slide_boost},
        {"mass", options.mass},
        {"push_strength", options.push_strength},
        {"crouch_half_height", options.crouch_half_height},
        {"crouch_speed", options.crouch_speed},
    };
    for (const auto& [name, value, least, most] : ranges)
        if (!(value >= least && value <= most))
            return Error(ErrorCode::invalid_argument, "a character's %s must be from %g to %g, not %g", name, least,
                         most, value);
    return {};
}

Status physics_detail::make_capsules(CharacterData& character, const CharacterOptions& of_present_ones) {
    const auto sizes = [](const CharacterOptions& o) {
        return std::tie(o.radius, o.half_height, o.crouch_half_height);
    };
    const CharacterOptions& options = character.options;
    if (character.capsules[0] && sizes(options) == sizes(of_present_ones)) return {};
    for (const bool crouched : {false, true}) {
        DRFT_TRY_ASSIGN(character.capsules[crouched ? 1 : 0],
                        ConvexShape::capsule(options.radius, character.half_height(crouched), options.allocator));
    }
    return {};
}

Pose CharacterData::pose() const {
    return {position, up.y < -1 + 1e-9 ? Quat{1, 0, 0, 0} : to_float(normalize(DQuat{up.z, 0, 0 - up.x, 1 + up.y}))};
}

Result<Character> Character::create(DVec3 position, const CharacterOptions& options) {
    DRFT_TRY(check_options(options));
    DRFT_TRY(check_vector("position", position, max_coordinate));
    CharacterData data = {options, {}, position};
    DRFT_TRY(make_capsules(data, options));
    Character character;
    character.data_ = Owned<CharacterData>::make(options.allocator, std::move(data));
    if (!character.data_) return out_of_memory("a character");
    return character;
}

Status Character::move(PhysicsWorld& world, double seconds, const CharacterInput& input) {
    if (!(seconds >= 1e-6 && seconds <= 1))
        return Error(ErrorCode::invalid_argument, "a character's time step must be from 1e-6 to 1 s, not %g", seconds);
    DRFT_TRY(check_vector("wanted velocity", to_double(input.velocity), std::numeric_limits<float>::max()));
    tick(*data_, world, seconds, input);
    return {};
}

Result<BodyId> Character::add_body(PhysicsWorld& world, const CharacterBodyOptions& options) {
    if (is_character_body(world, data_->body))
        return Error(ErrorCode::invalid_argument, "this character has a body already");
    DRFT_TRY_ASSIGN(data_->body, add_character_body(*data_, world, options));
    data_->body_velocity = {};
    return data_->body;
}

Status Character::set_options(const CharacterOptions& options) {
    DRFT_TRY(check_options(options));
    CharacterData changed = *data_;
    changed.options = options;
    changed.options.allocator = data_->options.allocator;
    DRFT_TRY(make_capsules(changed, data_->options));
    changed.position += changed.up * (changed.height() - data_->height());
    if (changed.is_grounded() && !changed.can_stand_on(changed.footing.normal)) changed.leave_ground();
    *data_ = std::move(changed);
    return {};
}

Status Character::teleport(DVec3 position) {
    DRFT_TRY(check_vector("position", position, max_coordinate));
    CharacterData& data = *data_;
    data.position = position;
    data.velocity = data.drift = data.belt = {};
    data.footing = {};
    data.crusher = {};
    data.coyote_left = data.buffer_left = 0;
    data.can_cut_jump = false;
    return {};
}

Status Character::set_velocity(Vec3 velocity) {
    DRFT_TRY(check_vector("velocity", to_double(velocity), max_number));
    data_->velocity = to_double(velocity) - data_->drift - data_->belt;
    data_->can_cut_jump = false;
    return {};
}

Status Character::set_up(Vec3 up) {
    CharacterData& data = *data_;
    DRFT_TRY(set_direction("up", up, data.up));
    if (!data.is_grounded()) return {};
    // A walk round a small planet turns up a little at each move, and must not lift off.
    if (data.can_stand_on(data.footing.normal))
        data.velocity = data.flattened(data.velocity);
    else
        data.leave_ground();
    return {};
}

Status Character::set_gravity_direction(Vec3 down) {
    return set_direction("gravity direction", down, data_->down);
}

DVec3 Character::position() const {
    return data_->position;
}

Vec3 Character::velocity() const {
    return to_float(data_->whole_velocity());
}

Vec3 Character::up() const {
    return to_float(data_->up);
}

CharacterState Character::state() const {
    return data_->footing.state;
}

Vec3 Character::ground_normal() const {
    return state() == CharacterState::airborne ? up() : to_float(data_->footing.normal);
}

BodyId Character::ground_body() const {
    return data_->footing.body;
}

CharacterOptions Character::options() const {
    return data_->options;
}

bool Character::is_crouching() const {
    return data_->crouching;
}

ConvexShape Character::shape() const {
    return data_->shape();
}

Pose Character::pose() const {
    return data_->pose();
}

BodyId Character::body() const {
    return data_->body;
}

BodyId Character::crusher() const {
    return data_->crusher;
}

std::size_t Character::find_contacts(const PhysicsWorld& world, std::span<BodyManifold> contacts) const {
    return world.find_contacts(data_->shape(), data_->pose(), static_cast<float>(4 * character_skin), contacts,
                               data_->options.filter, [&](BodyId body) { return meets(*data_, world, body); });
}

} // namespace drft
