#include "physics/character/capsule_moves.hpp"

#include "collide/internal/surface_access.hpp"
#include "physics/character/character_body.hpp"

#include <algorithm>

namespace drft::physics_detail {
namespace {

/// Metres. A shorter move is not made.
constexpr double least_move = 1e-7;
/// A step goes beyond its stride by up to a radius, in this many equal parts.
constexpr int max_carries = 4;
/// Metres that a moving body must stay inside the capsule by to be crushing it.
constexpr double crushing_depth = 0.005;
/// Metres a second at which a character that is being crushed slips out.
constexpr double easing_speed = 3;

/// Whether the face of a mesh that crushes it has passed its centre. Nothing of a mesh's inside can be touched.
bool is_inside_mesh(const CharacterData& character, const PhysicsWorld& world) {
    if (!character.crusher) return false;
    const Result<Surface> surface = world.surface_of(character.crusher);
    if (!surface) return false;
    const DVec3 way = character.crush_direction;
    const auto face = world.cast_ray({character.position, way * double{length(extent(surface->bounds()))}}, {},
                                     [&](BodyId body) { return body == character.crusher; });
    if (!face) return false;
    const Vec3 normal = plane_of(collide_detail::triangle_of(*surface, face->triangle)).normal;
    return dot(to_double(rotate(world.state(character.crusher)->pose.rotation, normal)), way) > 0;
}

} // namespace

DVec3 Barriers::clip(DVec3 wanted) const {
    const std::span normals(normals_, count_);
    const double rounding = 1e-6 * length(wanted);
    const auto is_free = [&](DVec3 v) {
        return std::ranges::all_of(normals, [&](DVec3 normal) { return dot(v, normal) >= -rounding; });
    };
    if (is_free(wanted)) return wanted;
    // It lies in one of the planes, or along the crease of two, or is zero; the longest is the nearest.
    DVec3 best;
    const auto offer = [&](DVec3 v) {
        if (dot(v, v) > dot(best, best) && is_free(v)) best = v;
    };
    for (std::size_t i = 0; i < count_; ++i) {
        offer(wanted - normals[i] * dot(wanted, normals[i]));
        for (std::size_t j = 0; j < i; ++j) {
            const DVec3 crease = normalize(cross(normals[i], normals[j]));
            offer(crease * dot(wanted, crease));
        }
    }
    return best;
}

CapsuleMoves::CapsuleMoves(const CharacterData& character, const PhysicsWorld& world, BodyPredicate accept)
    : character_(character), world_(world), up_(character.up), rotation_(character.pose().rotation), accept_(accept),
      is_engulfed_(is_inside_mesh(character, world)) {}

bool CapsuleMoves::is_in_the_way(BodyId body) const {
    return (!character_.body || meets(character_, world_, body)) && !(is_engulfed_ && body == character_.crusher) &&
           (!accept_ || accept_(body)) && (!in_the_way_ || in_the_way_(body));
}

bool CapsuleMoves::is_light(BodyId body) const {
    const Result<BodyState> state = world_.state(body);
    return state && state->kind == BodyKind::dynamic && state->mass < character_.options.mass &&
           !is_character_body(world_, body);
}

std::optional<Touch> CapsuleMoves::advance(DVec3& position, DVec3 delta) const {
    const double distance = length(delta);
    if (distance < least_move) return {};
    // It looks a little beyond its end, to stop short of what is there.
    const DVec3 heading = delta / distance;
    const double look = distance + 2 * character_skin;
    if (const auto hit =
            world_.cast_shape(character_.shape(), {position, rotation_}, heading * look, character_.options.filter,
                              [&](BodyId body) { return is_in_the_way(body); })) {
        const DVec3 normal = normalize(to_double(hit->normal));
        const double closing = std::max(-dot(normal, heading), 1e-9);
        const double travel = std::max(0.0, hit->fraction * look - character_skin / closing);
        if (travel < distance) {
            position += heading * travel;
            return Touch{travel / distance, normal, hit->position, hit->body, world_.material_at(*hit)};
        }
    }
    position += delta;
    return {};
}

Slide CapsuleMoves::slide(DVec3 from, DVec3 delta, bool flying) const {
    Slide slide = {from};
    for (double left = 1; slide.touch_count < Barriers::max_touches;) {
        const auto touch = advance(slide.position, slide.barriers.clip(delta) * left);
        if (!touch) break;
        left *= 1 - touch->fraction;
        const bool is_ground = character_.can_stand_on(touch->normal);
        if (flying && is_ground && dot(delta, up_) <= 0) {
            slide.left_on_landing = left;
            break;
        }
        slide.touches[slide.touch_count++] = *touch;
        slide.barriers.add(touch->normal);
        if (flying && !is_ground && dot(touch->normal, up_) > 1e-3)
            slide.barriers.add(normalize(character_.flattened(touch->normal)));
    }
    return slide;
}

Slide CapsuleMoves::shove(DVec3 from, DVec3 delta, BodyPredicate in_the_way) const {
    CapsuleMoves choosy = *this;
    choosy.in_the_way_ = in_the_way;
    return choosy.slide(from, delta, false);
}

bool CapsuleMoves::has_headroom(double height) const {
    const auto is_solid = [&](BodyId body) { return !is_light(body); };
    return shove(character_.position, up_ * height, is_solid).touch_count == 0;
}

Slide CapsuleMoves::fly(DVec3 from, DVec3 delta) const {
    return slide(from, delta, true);
}

Slide CapsuleMoves::walk(DVec3 from, DVec3 stride, DVec3 ground) const {
    Slide slide = {from};
    if (!character_.can_stand_on(ground)) ground = up_;
    double left = 1;
    for (std::size_t cast = 0; cast < Barriers::max_touches; ++cast) {
        const DVec3 level = slide.barriers.clip(stride) * left;
        const auto touch = advance(slide.position, level - up_ * (dot(level, ground) / dot(up_, ground)));
        if (!touch) break;
        left *= 1 - touch->fraction;
        if (character_.can_stand_on(touch->normal))
            ground = touch->normal;
        else
            slide.touches[slide.touch_count++] = *touch;
        // A wall bars the level directions that, once lifted onto the ground, lead into it.
        slide.barriers = {};
        for (const Touch& wall : slide.met())
            slide.barriers.add(normalize(wall.normal - ground * (dot(wall.normal, up_) / dot(ground, up_))));
    }
    return slide;
}

std::optional<Slide> CapsuleMoves::step(DVec3 from, DVec3 stride) const {
    const double height = character_.options.step_height;
    DVec3 raised = from;
    advance(raised, up_ * (height + character_skin));
    Slide slide = walk(raised, stride, up_);
    const auto is_too_high = [&](DVec3 point) {
        return dot(point - character_.footing.point, up_) > height + character_skin;
    };
    // A stride may end over the sloped or rounded edge of a top, so it goes on in by up to a radius to find the top.
    for (int carries = 0;; ++carries) {
        raised = slide.position;
        const auto touch = advance(slide.position, up_ * (dot(from - raised, up_) - height));
        if (!touch || is_too_high(touch->point)) return {};
        if (const auto footing = stand_on(*touch, slide.position, stride))
            return is_too_high(footing->point) ? std::nullopt : std::optional(slide);
        const DVec3 inward = inward_from(touch->normal);
        if (carries == max_carries || dot(stride, inward) <= least_move) return {};
        slide.position = walk(raised, inward * (character_.options.radius / max_carries), up_).position;
    }
}

DVec3 CapsuleMoves::inward_from(DVec3 normal) const {
    return -normalize(character_.flattened(normal));
}

std::optional<CapsuleMoves::Top> CapsuleMoves::walkable_under(DVec3 from, double reach) const {
    const auto hit = world_.cast_ray({from, up_ * -reach}, character_.options.filter,
                                     [&](BodyId body) { return is_in_the_way(body); });
    if (!hit || hit->fraction == 0 || !character_.can_stand_on(to_double(hit->normal))) return {};
    return Top{hit->position, to_double(hit->normal)};
}

std::optional<CapsuleMoves::Top> CapsuleMoves::top_at(DVec3 point, DVec3 normal, double inset) const {
    return walkable_under(point + inward_from(normal) * inset + up_ * (2.5 * inset), 5 * inset);
}

std::optional<CapsuleMoves::Top> CapsuleMoves::top_beside(DVec3 point, DVec3 normal) const {
    if (const auto top = top_at(point, normal, 0.01)) return top;
    // That one overshoots a thin board.
    return top_at(point, normal, character_skin);
}

bool CapsuleMoves::is_rim(DVec3 point, DVec3 normal) const {
    return top_beside(point, normal) || top_at(point, normal, character_.options.radius / 4);
}

/// The capsule's round foot meets the edge of a level top at any angle. It can stand there on its way up, or while
/// the next step down is under it.
std::optional<Footing> CapsuleMoves::stand_on(const Touch& touch, DVec3 position, DVec3 stride) const {
    Footing footing = {CharacterState::grounded, touch.normal, touch.normal, touch.point, touch.body, touch.material};
    if (character_.can_stand_on(touch.normal)) return footing;
    const auto top = top_beside(touch.point, touch.normal);
    if (!top) return {};
    const CharacterOptions& options = character_.options;
    const double to_next_step = dot(position - touch.point, up_) + options.step_height + options.radius;
    if (dot(stride, inward_from(touch.normal)) <= least_move && !walkable_under(position, to_next_step)) return {};
    footing.normal = top->normal;
    // The touch may be on a sloped face just under the top, but steps are measured from top to top.
    footing.point += up_ * std::max(0.0, dot(top->point - touch.point, top->normal) / dot(up_, top->normal));
    return footing;
}

std::optional<Landing> CapsuleMoves::find_ground(DVec3 from, double reach, DVec3 stride) const {
    DVec3 position = from;
    const auto touch = advance(position, up_ * -reach);
    // The inside of a crusher hides the ground, and must not carry the character off. A lift that crushes still bears
    // it.
    if (character_.crusher && (character_.can_stand_on(character_.crush_direction) ||
                               (touch && touch->body == character_.crusher && touch->fraction == 0)))
        return Landing{from, {CharacterState::grounded, up_, up_, from - up_ * character_.height()}};
    if (!touch) return {};
    if (const auto footing = stand_on(*touch, position, stride)) return Landing{position, *footing};

    // At the foot of a steep slope there may be ground just as near, and between two the crease may be level.
    const Landing sliding = {position,
                             {CharacterState::sliding, touch->normal, touch->normal, touch->point, touch->body}};
    const DVec3 downhill = normalize(touch->normal * dot(up_, touch->normal) - up_);
    const auto next = advance(position, downhill * (8 * character_skin));
    if (!next) return sliding;
    if (const auto footing = stand_on(*next, position, stride)) return Landing{position, *footing};
    const DVec3 crease = normalize(cross(touch->normal, next->normal));
    const DVec3 between = normalize(up_ - crease * dot(up_, crease));
    const bool is_wedged =
        dot(cross(touch->normal, between), crease) > -1e-3 && dot(cross(between, next->normal), crease) > -1e-3;
    if (!is_wedged || !character_.can_stand_on(between)) return sliding;
    return Landing{position, {CharacterState::grounded, between, between, next->point, next->body, next->material}};
}

CapsuleMoves::Overlaps CapsuleMoves::overlaps_at(DVec3 position) const {
    Overlaps overlaps;
    BodyManifold manifolds[std::size(overlaps.items)];
    const std::size_t count =
        world_.find_contacts(character_.shape(), {position, rotation_}, static_cast<float>(character_skin / 2),
                             manifolds, character_.options.filter, [&](BodyId body) { return is_in_the_way(body); });
    for (const BodyManifold& manifold : std::span(manifolds, count)) {
        if (is_light(manifold.body)) continue;
        const std::span points(manifold.points, manifold.point_count);
        const Result<BodyState> state = world_.state(manifold.body);
        overlaps.items[overlaps.count++] = {-to_double(manifold.normal),
                                            -std::ranges::min(points, {}, &ContactPoint::separation).separation,
                                            manifold.body, state && state->kind == BodyKind::fixed};
    }
    return overlaps;
}

DVec3 CapsuleMoves::Overlaps::way_out() const {
    DVec3 push;
    for (int pass = 0; pass < 8; ++pass)
        for (const Item& item : std::span(items, count))
            push += item.outward * std::max(0.0, character_skin + item.depth - dot(push, item.outward));
    return push;
}

Clearing CapsuleMoves::freed(DVec3 from) const {
    for (int round = 0;; ++round) {
        Overlaps overlaps = overlaps_at(from);
        if (round == 3) {
            for (const Overlaps::Item& item : overlaps.all())
                if (!item.is_fixed && item.depth > crushing_depth) return {from, item.body, item.outward};
            return {from};
        }
        const DVec3 push = overlaps.way_out();
        if (length(push) <= 2 * character_skin) return {from + push};
        // What moves must not press it through a wall, but the scenery that it is in must not hold it there.
        const bool is_in_scenery = std::ranges::any_of(
            overlaps.all(), [](const Overlaps::Item& item) { return item.is_fixed && item.depth > 0; });
        from = is_in_scenery ? from + push : shove(from, push).position;
    }
}

Clearing CapsuleMoves::eased_out(DVec3 from, double seconds) const {
    Overlaps overlaps = overlaps_at(from);
    if (!is_engulfed_ && std::ranges::count(overlaps.all(), character_.crusher, &Overlaps::Item::body) == 0)
        return freed(from);
    for (Overlaps::Item& item : overlaps.all()) {
        const Result<Vec3> velocity = world_.velocity_at(item.body, from);
        const double following = velocity ? std::max(0.0, dot(to_double(*velocity), item.outward)) : 0;
        item.depth = std::min(item.depth, (easing_speed + following) * seconds);
        if (!item.is_fixed && dot(item.outward, character_.crush_direction) < -0.5) item.outward = {};
    }
    return {shove(from, overlaps.way_out()).position, character_.crusher, character_.crush_direction};
}

} // namespace drft::physics_detail
