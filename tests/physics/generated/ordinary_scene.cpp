#include "physics/generated/ordinary_scene.hpp"

#include <drft/collide/surface_queries.hpp>

#include "base/internal/elementary.hpp"
#include "scenes/terrain.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace drft::test {

namespace {

constexpr double standard_gravity = 9.81;
constexpr const char* ground_names[] = {"thin boxes", "a flat mesh", "a hilly mesh", "a heightfield", "tiles in a set"};

template <class... Values>
std::string text(const Values&... values) {
    std::ostringstream out;
    out.precision(3);
    (out << ... << values);
    return out.str();
}

DVec3 point_of(const BodyState& body, DVec3 local) {
    return body.pose.position + rotate(to_double(body.pose.rotation), local);
}

} // namespace

double OrdinaryScene::log_between(double low, double high) {
    return low * power(high / low, random_.uniform());
}

OrdinaryScene::OrdinaryScene(std::uint64_t seed, bool dressed) : random_(seed), dressing_(~seed), dressed_(dressed) {
    constexpr double rates[] = {30, 50, 60, 60, 60, 120, 240};
    seconds = 1 / rates[random_.below(std::size(rates))];
    scale_ = random_.below(8) == 0 ? log_between(2, 100) : log_between(0.015, 2);
    ground_ = random_.below(std::size(ground_names));
    settles_ = random_.below(2) == 0;
    speed_ = random_.below(3) == 0 ? 0 : log_between(0.5, random_.below(4) == 0 ? 200 : 20);
    // Each body or chain starts in a cell of its own.
    const double cell = 4.2 * scale_;
    const std::uint32_t side = 1 + random_.below(2), count = 2 + random_.below(12);
    const std::uint32_t layers = (count + side * side - 1) / (side * side);
    half_ = cell * std::max(side, layers + 2) / 2;
    if (dressed && !settles_ && (ground_ == 1 || ground_ == 2))
        room_velocity_ = to_float(DVec3{dressing_.between(-4, 4), dressing_.between(-1, 1), dressing_.between(-4, 4)} *
                                  std::min(scale_, 3.0));
    build_room();
    const bool jointed = random_.below(2) == 0;
    const double density_spread = log_between(1, 30);
    for (std::uint32_t i = 0; i < count; ++i) {
        const std::uint32_t row = i / side % side, layer = i / (side * side);
        const DVec3 middle = DVec3{i % side - (side - 1) / 2.0, layer + 1.0, row - (side - 1) / 2.0} * cell;
        BodyOptions options = {.pose = {middle, to_float(random_.rotation())}};
        options.linear_velocity = to_float(random_.direction() * speed_);
        options.density = static_cast<float>(log_between(1000 / density_spread, 1000 * std::min(density_spread, 10.0)));
        options.friction = static_cast<float>(random_.between(settles_ ? 0.3 : 0, 1));
        options.restitution = random_.below(4) == 0 ? static_cast<float>(random_.between(0, 0.7)) : 0;
        if (dressed) dress(options);
        if (jointed && random_.below(3) == 0) {
            options.locked_rotation = {};
            add_chain(middle, 3.6 * scale_, options);
            continue;
        }
        const double size = scale_ * log_between(1 / 3.0, 3);
        options.angular_velocity = to_float(random_.direction() * std::min(speed_ / size, 30.0));
        add_prop(draw_parts(size), options);
    }
}

BodyOptions OrdinaryScene::room_options() const {
    return {.kind = room_velocity_ == Vec3{} ? BodyKind::fixed : BodyKind::kinematic,
            .linear_velocity = room_velocity_};
}

DVec3 OrdinaryScene::travelled() const {
    return to_double(room_velocity_) * (seconds * static_cast<double>(stage.world.counts().steps));
}

void OrdinaryScene::dress(BodyOptions& options) {
    options.linear_velocity += room_velocity_;
    if (dressing_.below(8) == 0) options.locked_rotation = {true, dressing_.below(2) == 0 || settles_, true};
    if (dressing_.below(2) == 0) return;
    options.material = must(
        stage.world.add_material({.friction = options.friction,
                                  .static_friction = options.friction * static_cast<float>(dressing_.between(1, 2)),
                                  .restitution = options.restitution,
                                  .rolling_resistance = static_cast<float>(dressing_.between(0, 0.1)),
                                  .friction_rule = static_cast<CombineRule>(2 * dressing_.below(3))}));
}

/// The floor's hills lie between y = 0 and half the scale.
void OrdinaryScene::build_room() {
    const auto half = static_cast<float>(half_);
    if (ground_ == 0) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            for (const double sign : {-1.0, 1.0}) {
                Vec3 extents = {2 * half, 2 * half, 2 * half};
                DVec3 place = {0, half_, 0};
                place[axis] += sign * (half_ + 0.005);
                extents[axis] = 0.005F;
                stage.add(must(ConvexShape::box(extents)), {.kind = BodyKind::fixed, .pose = {place}});
            }
        }
        return;
    }
    scenes::Triangles box;
    scenes::add_box(box, {{-half, -half, -half}, {half, 2 * half, half}});
    std::ranges::reverse(box.indices);
    walls_ = must(TriangleMesh::build(box.positions, box.indices));
    stage.add(Surface(*walls_), room_options());

    const std::uint32_t cells = 2 + random_.below(ground_ == 4 ? 12 : 40);
    const float spacing = 2.2F * half / static_cast<float>(cells), edge = -1.1F * half;
    std::vector<Vec3> points;
    std::vector<float> heights;
    std::vector<Aabb> tiles;
    for (std::uint32_t j = 0; j <= cells; ++j) {
        for (std::uint32_t i = 0; i <= cells; ++i) {
            const double hill = ground_ == 1 ? 0 : std::min(0.5 * scale_, 0.25 * spacing) * random_.uniform();
            const Vec3 point = {edge + spacing * static_cast<float>(i), heights.emplace_back(static_cast<float>(hill)),
                                edge + spacing * static_cast<float>(j)};
            points.push_back(point);
            tiles.push_back({{point.x, -spacing, point.z}, {point.x + spacing, 0, point.z + spacing}});
        }
    }
    if (ground_ == 3) {
        field_ = must(Heightfield::create(
            heights, {.width = cells + 1, .depth = cells + 1, .spacing = spacing, .origin = {edge, 0, edge}}));
        stage.add(Surface(*field_), {.kind = BodyKind::fixed});
    } else if (ground_ == 4) {
        set_ = must(ColliderSet::create());
        must(set_->add(tiles));
        must(stage.world.attach(&*set_));
    } else {
        floor_ = must(TriangleMesh::build(points, scenes::grid_indices(cells)));
        stage.add(Surface(*floor_), room_options());
    }
}

/// It fits in a ball of that diameter, and is at least 3 mm thick.
std::vector<BodyPart> OrdinaryScene::draw_parts(double size) {
    const auto thinner = [&](double most) {
        return std::max(size / 3.5 / (random_.below(2) == 0 ? 1 : log_between(1, most)), 0.0015);
    };
    const DVec3 half = {size / 3.5, thinner(40), thinner(10)};
    const std::uint32_t kind = random_.below(settles_ ? 4 : 7);
    if (kind < 2) return {{must(ConvexShape::box(to_float(half)))}};
    if (kind == 2) {
        std::vector<Vec3> points;
        for (std::size_t i = 0; i < 12; ++i) {
            DVec3 point = i < 6 ? DVec3{} : random_.in_cube(0.8);
            if (i < 6) point[i / 2] = i % 2 == 0 ? 1 : -1;
            points.push_back(to_float(point * half));
        }
        return {{must(ConvexShape::hull(points))}};
    }
    if (kind == 3) {
        const double thick = std::min({half.y, half.z, half.x / 2});
        return {{must(ConvexShape::box(to_float(DVec3{half.x, thick, half.z})))},
                {must(ConvexShape::box(to_float(DVec3{thick, half.x / 2, thick}))), {{half.x - thick, half.x / 2, 0}}}};
    }
    if (kind == 4) return {{ball_shape(size / 2)}};
    if (kind == 5) return {{must(ConvexShape::capsule(half.y / 2 + 0.001, half.x))}};
    return {
        {must(random_.below(2) == 0 ? ConvexShape::cylinder(half.x, half.y) : ConvexShape::cylinder(half.y, half.x))}};
}

std::size_t OrdinaryScene::add_prop(const std::vector<BodyPart>& parts, BodyOptions options) {
    Prop prop = {stage.add(parts, options), {}, {}, HUGE_VAL, 0};
    for (const BodyPart& part : parts) {
        const MassProperties own = transform_mass(mass_properties(part.shape, options.density), part.pose);
        prop.mass = combine_mass({{prop.mass, own}});
        prop.middles.push_back(own.centre);
        const DVec3 sides = extent(part.shape.bounds());
        prop.thickness = std::min({prop.thickness, sides.x / 2, sides.y / 2, sides.z / 2});
        prop.reach = std::max(prop.reach, length(sides) / 2);
    }
    props_.push_back(prop);
    return props_.size() - 1;
}

/// Along the X axis of the options' pose, with a weight at its end.
void OrdinaryScene::add_chain(DVec3 middle, double span, const BodyOptions& options) {
    constexpr JointKind kinds[] = {JointKind::spherical, JointKind::revolute, JointKind::fixed, JointKind::cone_twist};
    const std::uint32_t count = 2 + random_.below(9), usual = random_.below(std::size(kinds));
    const double pitch = span / count, girth = std::max(std::min(pitch * log_between(0.05, 0.45), scale_ / 3), 0.0015);
    const double load = random_.below(2) == 0 ? 1 : log_between(1, 300);
    const bool hung = !settles_ && random_.below(3) == 0 && room_velocity_ == Vec3{};
    for (std::uint32_t i = 0; i < count; ++i) {
        BodyOptions link = options;
        link.pose.position =
            middle + rotate(to_double(options.pose.rotation), DVec3{pitch * (i + 0.5) - span / 2, 0, 0});
        if (i + 1 == count) link.density *= static_cast<float>(load);
        const std::size_t prop = add_prop({{must(ConvexShape::box(to_float(DVec3{pitch / 2, girth, girth})))}}, link);
        if (i == 0 && !hung) continue;
        JointOptions joint = {.kind = kinds[random_.below(4) == 0 ? random_.below(std::size(kinds)) : usual],
                              .body_a = i > 0 ? props_[prop - 1].id : BodyId{},
                              .body_b = props_[prop].id,
                              .anchor_b = DVec3{-pitch / 2, 0, 0},
                              .swing_limit = 0.8F};
        joint.axis = joint.kind == JointKind::cone_twist ? Vec3{1, 0, 0} : Vec3{0, 0, 1};
        if (joint.kind == JointKind::cone_twist || random_.below(2) == 0) joint.limits = {-0.5F, 0.7F};
        if (dressed_ && dressing_.below(2) == 0)
            joint.friction =
                static_cast<float>(props_[prop].mass.mass * standard_gravity * pitch * dressing_.uniform());
        must(stage.world.add_joint(joint));
        if (i == 0) continue;
        must(stage.world.ignore_pair(joint.body_a, joint.body_b));
        links_.push_back({prop - 1, prop, {pitch / 2, 0, 0}, *joint.anchor_b});
    }
}

double OrdinaryScene::energy() const {
    double sum = 0;
    for (const Prop& prop : props_) {
        const BodyState body = stage.state(prop.id);
        const DVec3 v = to_double(body.linear_velocity - room_velocity_),
                    w = to_double(rotate(conjugate(body.pose.rotation), body.angular_velocity));
        const InertiaTensor& i = prop.mass.inertia;
        const DVec3 momentum = {dot({i.xx, i.xy, i.xz}, w), dot({i.xy, i.yy, i.yz}, w), dot({i.xz, i.yz, i.zz}, w)};
        sum += prop.mass.mass * (standard_gravity * (body.centre_of_mass - travelled()).y + dot(v, v) / 2) +
               dot(w, momentum) / 2;
    }
    return sum;
}

std::string OrdinaryScene::find_escape() const {
    for (const Prop& prop : props_) {
        const BodyState body = stage.state(prop.id);
        for (const DVec3 middle : prop.middles) {
            const DVec3 at = point_of(body, middle) - travelled();
            double floor = 0;
            if (ground_ == 2 || ground_ == 3) {
                const Surface surface = floor_ ? Surface(*floor_) : Surface(*field_);
                if (const auto hit = cast_ray(surface, {}, {{at.x, scale_, at.z}, {0, -2 * scale_, 0}}))
                    floor = hit->position.y;
            }
            if (!(at.y >= floor && at.y <= 2 * half_ && std::abs(at.x) <= half_ && std::abs(at.z) <= half_))
                return text("escape: body ", prop.id.index, " is at ", at.x / half_, ", ", (at.y - floor) / half_, ", ",
                            at.z / half_, " half rooms");
        }
    }
    return {};
}

std::string OrdinaryScene::find_gap() const {
    for (const Link& link : links_) {
        const double gap = length(point_of(stage.state(props_[link.a].id), link.anchor_a) -
                                  point_of(stage.state(props_[link.b].id), link.anchor_b));
        const double link_length = 2 * link.anchor_a.x;
        if (!(gap <= 0.1 * link_length))
            return text("gap: body ", props_[link.b].id.index, " is off by ", gap / link_length, " of its length");
    }
    return {};
}

/// Seconds, roughly.
double OrdinaryScene::swing_time() const {
    return std::max(1.0, std::sqrt(scale_));
}

/// Joints have no friction, so a link that hangs free would swing or spin for minutes. Jitter would start again.
void OrdinaryScene::calm_chains() {
    for (const Link& link : links_) {
        for (const BodyId id : {props_[link.a].id, props_[link.b].id}) {
            const BodyState body = stage.state(id);
            const auto kept = static_cast<float>(1 / (1 + 4 * seconds / swing_time()));
            if (!body.asleep)
                must(stage.world.set_velocity(id, body.linear_velocity * kept, body.angular_velocity * kept));
        }
    }
}

std::string OrdinaryScene::find_fault() {
    // Pushing bodies out of their overlaps lifts them, by a part of their thickness.
    double lowest = energy(), slack = 0.02 * lowest;
    // An impact may hold energy in its contacts for a few steps, and then give it back.
    std::vector<double> recent(4, lowest);
    for (const Prop& prop : props_) slack += prop.mass.mass * standard_gravity * prop.thickness / 2;
    // Large things fall, and fast ones lose their speed, slowly.
    const double duration = settles_ ? 20 + 8 * std::sqrt(half_) + speed_ / 10 : 4;
    for (double time = 0; time < duration && stage.world.counts().awake_bodies > 0; time += seconds) {
        if (const double left = (duration - time) / swing_time(); settles_ && left > 3 && left < 8) calm_chains();
        must(stage.world.step(seconds));
        const double now = energy();
        std::string fault = find_escape();
        if (fault.empty()) fault = find_gap();
        if (fault.empty() && !(now <= lowest + slack))
            fault = text("energy: it rose by ", (now - lowest) / slack, " times the slack");
        if (!fault.empty()) return text(fault, " at step ", stage.world.counts().steps);
        recent[stage.world.counts().steps % recent.size()] = now;
        lowest = std::min(lowest, std::ranges::max(recent));
    }
    const std::uint32_t awake = stage.world.counts().awake_bodies;
    return settles_ && awake > 0 ? text("awake: ", awake, " bodies after ", duration, " s") : "";
}

std::string OrdinaryScene::description() const {
    return text(props_.size(), " bodies of about ", scale_, " m, ", links_.size(), " joints, ", speed_, " m/s, ",
                1 / seconds, " Hz, on ", ground_names[ground_], room_velocity_ != Vec3{} ? " that travels" : "");
}

} // namespace drft::test
