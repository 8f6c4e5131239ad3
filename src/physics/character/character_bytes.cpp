// A saved character: a tag, a version, its fields in little-endian order without padding, and their FNV-1a hash.
//
// Version 1 has the fields up to `can_cut_jump`. Version 2 adds more, and may grow at its end without a new number: a
// reader skips what it does not know, and what the bytes lack keeps its default.

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"
#include "physics/character/character_data.hpp"

#include <bit>

namespace drft {

using namespace physics_detail;

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr char tag[4] = {'d', 'C', 'H', 'R'};
constexpr std::uint32_t version = 2;
constexpr std::size_t header_bytes = sizeof tag + sizeof version;

/// Calls `visit` with the fields that every version has, in order.
template <class Data, class Visit>
auto with_first_fields(Data& data, Visit visit) {
    auto& options = data.options;
    auto& footing = data.footing;
    return visit(options.radius, options.half_height, options.step_height, options.slope_cos, options.max_speed,
                 options.acceleration, options.deceleration, options.air_control, options.jump_speed,
                 options.jump_cutoff, options.gravity, options.coyote_ticks, options.jump_buffer_ticks,
                 options.slide_boost, options.mass, options.push_strength, options.filter.layer, options.filter.mask,
                 options.filter.ignore, options.filter.sensors, data.position, data.velocity, data.drift, data.up,
                 data.down, footing.state, footing.normal, footing.contact_normal, footing.point, footing.body,
                 data.ground_pose.position, data.ground_pose.rotation, data.coyote_left, data.buffer_left,
                 data.jump_held, data.can_cut_jump);
}

/// Likewise with those that follow from version 2 on. New ones go at the end.
template <class Data, class Visit>
auto with_later_fields(Data& data, Visit visit) {
    return visit(data.loaded_body, data.load, data.crusher, data.crush_direction, data.options.crouch_half_height,
                 data.options.crouch_speed, data.crouching, data.belt, data.body, data.body_velocity,
                 data.blow_direction);
}

constexpr auto size_of_all = [](const auto&... field) { return (sizeof field + ...); };

std::size_t first_saved_size(const CharacterData& data) {
    return header_bytes + with_first_fields(data, size_of_all) + sizeof(std::uint64_t);
}

std::uint64_t hash_before_end(Bytes bytes) {
    Fnv1a hash;
    hash.add(bytes.first(bytes.size() - sizeof(std::uint64_t)));
    return hash.value();
}

template <class T>
void put(std::byte*& at, const T& value) {
    std::memcpy(std::exchange(at, at + sizeof value), &value, sizeof value);
}

template <class T>
void take(const std::byte*& at, T& value) {
    if constexpr (std::is_same_v<T, bool>)
        value = *at != std::byte{0};
    else
        std::memcpy(static_cast<void*>(&value), at, sizeof value);
    at += sizeof value;
}

bool is_unit(DVec3 v) {
    return __builtin_fabs(dot(v, v) - 1) < 1e-3;
}

bool is_sound(const CharacterData& data) {
    // Far beyond what a character can reach, and far below what overflows.
    constexpr double limit = 1e18;
    const Footing& footing = data.footing;
    return is_within(data.position, limit) && is_within(data.velocity, limit) && is_within(data.drift, limit) &&
           is_unit(data.up) && (data.down == DVec3{} || is_unit(data.down)) &&
           footing.state <= CharacterState::sliding && is_unit(footing.normal) && is_unit(footing.contact_normal) &&
           is_within(footing.point, limit) && (!data.is_grounded() || data.can_stand_on(footing.normal)) &&
           is_within(data.ground_pose.position, limit) && is_finite(data.ground_pose.rotation) && data.load >= 0 &&
           data.load <= limit && (data.crush_direction == DVec3{} || is_unit(data.crush_direction)) &&
           is_within(data.belt, limit) && is_within(data.body_velocity, limit) &&
           (data.blow_direction == DVec3{} || is_unit(data.blow_direction));
}

} // namespace

Status Character::save(Array<std::byte>& bytes) const {
    if (!bytes.resize_for_overwrite(first_saved_size(*data_) + with_later_fields(*data_, size_of_all)))
        return out_of_memory("a saved character");
    std::byte* at = bytes.data();
    put(at, tag);
    put(at, version);
    const auto put_all = [&](const auto&... field) { (put(at, field), ...); };
    with_first_fields(*data_, put_all);
    with_later_fields(*data_, put_all);
    put(at, hash_before_end(bytes));
    return {};
}

Status Character::restore(Bytes bytes) {
    if (bytes.size() < header_bytes || std::memcmp(bytes.data(), tag, sizeof tag) != 0)
        return Error(ErrorCode::malformed, "these bytes are not a saved character");
    const std::byte* at = bytes.data() + sizeof tag;
    std::uint32_t saved_version = 0;
    take(at, saved_version);
    if (saved_version < 1 || saved_version > version)
        return Error(ErrorCode::unsupported, "the saved character has version %u, and this release reads 1 to %u",
                     saved_version, version);
    CharacterData saved = {{.allocator = data_->options.allocator}, data_->capsules};
    const std::size_t least = first_saved_size(saved);
    if (bytes.size() < least || (saved_version == 1 && bytes.size() != least))
        return Error(ErrorCode::malformed, "a saved character of version %u cannot have %zu bytes", saved_version,
                     bytes.size());
    with_first_fields(saved, [&](auto&... field) { (take(at, field), ...); });
    const std::byte* const end = bytes.data() + bytes.size() - sizeof(std::uint64_t);
    with_later_fields(saved, [&](auto&... field) {
        static_cast<void>(((static_cast<std::size_t>(end - at) >= sizeof field && (take(at, field), true)) && ...));
    });
    at = end;
    std::uint64_t hash = 0;
    take(at, hash);
    if (hash != hash_before_end(bytes))
        return Error(ErrorCode::malformed, "the saved character is damaged: its hash is wrong");
    if (!is_sound(saved)) return Error(ErrorCode::malformed, "the saved character's state is impossible");
    if (const Status sound = check_options(saved.options); !sound)
        return Error(ErrorCode::malformed, "in the saved bytes, %s", sound.error().message());
    DRFT_TRY(make_capsules(saved, data_->options));
    *data_ = std::move(saved);
    return {};
}

} // namespace drft
