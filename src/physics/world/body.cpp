#include "physics/world/body.hpp"

#include <drft/collide/mass.hpp>

#include "base/internal/try.hpp"
#include "collide/internal/narrow_phase.hpp"
#include "collide/internal/obstacles.hpp"
#include "collide/internal/surface_access.hpp"
#include "physics/broadphase/body_tree.hpp"

#include <cmath>

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

/// Kilograms. Products and squares of masses between these stay within a float's range.
constexpr double least_mass = 1e-12, most_mass = 1e15;
/// Metres of reach from which a body has the whole margin.
constexpr float full_margin_reach = 0.16F;
/// Metres a second. A body may turn half a turn in a step, or if it is small until its rim has this speed.
constexpr float max_rim_speed = 100;

Mat3 matrix_of(const InertiaTensor& t) {
    return {to_float(DVec3{t.xx, t.xy, t.xz}), to_float(DVec3{t.xy, t.yy, t.yz}), to_float(DVec3{t.xz, t.yz, t.zz})};
}

/// `inside` is in the shape's frame.
void measure(ChildShape& part, DVec3 inside) {
    double farthest = 0;
    for (const Vec3 point : part.shape.points()) farthest = std::max(farthest, length(to_double(point) - inside));
    part.reach = static_cast<float>(farthest + part.shape.radius() + part.shape.side_radius());
    part.own_core_reach = static_cast<float>(farthest + part.shape.side_radius());
    part.middle = part.pose.position + rotation_matrix(to_double(part.pose.rotation)) * inside;
}

MassProperties overridden(MassProperties whole, const BodyMass& custom) {
    if (custom.mass && whole.mass > 0) {
        const InertiaTensor& i = whole.inertia;
        const double scale = *custom.mass / whole.mass;
        whole.inertia = {i.xx * scale, i.yy * scale, i.zz * scale, i.xy * scale, i.xz * scale, i.yz * scale};
        whole.mass = *custom.mass;
    }
    whole.centre = custom.centre.value_or(whole.centre);
    whole.inertia = custom.inertia.value_or(whole.inertia);
    return whole;
}

/// All but the children themselves.
Result<Geometry> measure_whole(std::span<ChildShape> parts, const BodyOptions& options) {
    const BodyKind kind = options.kind;
    Geometry geometry;
    MassProperties whole;
    for (ChildShape& part : parts) {
        part.at_origin = part.pose.position == DVec3{} && part.pose.rotation == Quat{};
        if (kind == BodyKind::fixed) {
            measure(part, centre(part.shape.bounds()));
            continue;
        }
        const MassProperties own = mass_properties(part.shape, options.density);
        measure(part, own.centre);
        part.volume = static_cast<float>(own.volume);
        const std::optional<Proximity> way_out = proximity(view_of(part.shape, {}, own.centre), sphere_view({}, 0));
        part.thickness = way_out ? std::max(-way_out->distance, 0.0F) : 0;
        geometry.thickness = std::min(geometry.thickness, part.thickness);
        if (kind == BodyKind::dynamic && view_of(part.shape).core == Core::polytope)
            part.lookahead = part.thickness / 3;
        geometry.lookahead = std::min(geometry.lookahead, part.lookahead);
        const MassProperties both[2] = {whole, transform_mass(own, part.pose)};
        whole = combine_mass(both);
    }
    if (kind == BodyKind::fixed) return geometry;

    if (kind == BodyKind::dynamic) whole = overridden(whole, options.custom_mass);
    geometry.is_centred = parts.size() == 1 && (kind != BodyKind::dynamic || !options.custom_mass.centre);
    geometry.centre_of_mass = whole.centre;
    Vec3 extents;
    for (ChildShape& part : parts) {
        const DAabb core = moved(grown(part.shape.bounds(part.pose), -part.shape.radius()), -whole.centre);
        geometry.is_rocker |= kind == BodyKind::dynamic && part.shape.radius() + part.shape.side_radius() > 0 &&
                              length(part.middle - whole.centre) > 1e-3 * part.reach;
        extents = max(extents, to_float(max(abs(core.min), abs(core.max))));
        const float reach = static_cast<float>(length(part.middle - whole.centre)) + part.reach;
        part.core_reach = std::max(reach - static_cast<float>(part.shape.radius()), 0.0F);
        geometry.reach = std::max(geometry.reach, reach);
        geometry.core_reach = std::max(geometry.core_reach, part.core_reach);
    }
    if (2 * max_component(extents) > 1.2F * (extents.x + extents.y + extents.z)) geometry.slender_extents = extents;
    if (kind == BodyKind::kinematic) return geometry;

    const InertiaTensor &i = whole.inertia, inverted = inverse(i);
    if (!(whole.mass > 0))
        return Error(ErrorCode::invalid_argument, "a dynamic body needs a shape with mass, and this one has no volume");
    geometry.inertia = matrix_of(i);
    geometry.inverse_inertia = matrix_of(inverted);
    if (whole.mass < least_mass || whole.mass > most_mass ||
        !(inverted.xx > 0 && inverted.xx + inverted.yy + inverted.zz < 1e30))
        return Error(ErrorCode::invalid_argument,
                     "a dynamic body's mass is %g kg; it must be from %g to %g, and not all on a line", whole.mass,
                     least_mass, most_mass);
    geometry.mass = static_cast<float>(whole.mass);
    geometry.inverse_mass = static_cast<float>(1 / whole.mass);
    geometry.spin_lever = static_cast<float>(2.0 * geometry.reach * geometry.reach / (i.xx + i.yy + i.zz));
    geometry.isotropic =
        std::abs(i.xx - i.yy) + std::abs(i.xx - i.zz) + std::abs(i.xy) + std::abs(i.xz) + std::abs(i.yz) < 1e-6 * i.xx;
    return geometry;
}

} // namespace

Result<Geometry> make_geometry(Array<ChildShape> parts, const BodyOptions& options) {
    Result<Geometry> geometry = measure_whole(parts, options);
    if (!geometry) return geometry;
    if (const BodyMass& custom = options.custom_mass; custom.mass || custom.centre || custom.inertia) {
        geometry->custom_mass = Shared<BodyMass>::make(parts.allocator(), custom);
        if (!geometry->custom_mass) return out_of_memory("a body's mass");
    }
    std::optional<Children> children = Children::make(std::move(parts));
    if (!children) return out_of_memory("a body's parts");
    geometry->parts = std::move(*children);
    return geometry;
}

DAabb Body::local_box(const DAabb& box) const {
    const DMat3 axes = rotation_matrix(to_double(pose.rotation));
    const DVec3 middle = unrotate(axes, drft::centre(box) - pose.position);
    const DVec3 half = unrotate(DMat3{abs(axes.x), abs(axes.y), abs(axes.z)}, extent(box) * 0.5);
    return {middle - half, middle + half};
}

Dynamics Body::dynamics() const {
    const Mat3& own = geometry.inverse_inertia;
    Dynamics result = {.diagonal = {own.x.x, own.x.x, own.x.x}, .inverse_mass = geometry.inverse_mass};
    if (!geometry.isotropic) result.set_inverse_inertia(rotation_matrix(pose.rotation), own);
    if (is_dynamic()) result.locks = locks;
    result.lock_inertia();
    return result;
}

void apply_locks(Body& body) {
    if (!body.is_dynamic()) return;
    body.linear_velocity = body.locks.free_translation(body.linear_velocity);
    body.angular_velocity = body.locks.free_rotation(body.angular_velocity);
}

float margin_for(const Body& body, float speculative_margin) {
    return speculative_margin * (body.is_fixed() ? 1 : std::min(body.geometry.reach / full_margin_reach, 1.0F));
}

float max_angular_speed(const Body& body, float seconds) {
    return std::max(static_cast<float>(pi) / seconds, max_rim_speed / std::max(body.geometry.reach, 1e-3F));
}

void find_bounds(Body& body) {
    body.translation = body.rotation = {};
    body.travel = body.turning = 0;
    body.deflection_time = 1;
    body.pushing_mass = 0;
    body.expects_impact = body.being_swept = false;
    body.has_one_part = body.geometry.parts.size() == 1;
    Aabb around;
    for (std::size_t i = body.geometry.parts.size(); i-- > 0;) {
        body.first_view = body.view_of(body.geometry.parts[i], body.centre);
        around = merge(around, bounds_of(body.first_view));
    }
    if (const std::optional<Surface> surface = body.geometry.surface) {
        Aabb own = surface->bounds();
        // A heightfield can be edited at any time.
        if (SurfaceAccess::grid(*surface) != nullptr)
            own = {{own.min.x, -1e6F, own.min.z}, {own.max.x, 1e6F, own.max.z}};
        around = bounds_of(
            {.placement = {rotation_matrix(body.pose.rotation)}, .points = {own.min, own.max}, .core = Core::box});
    }
    const DAabb box = to_double(around);
    const DVec3 rounding = max(abs(box.min), abs(box.max)) * 1e-6;
    body.swept_bounds = body.bounds =
        rounded_out(moved(grown(DAabb{box.min - rounding, box.max + rounding}, body.margin / 2.0 + 1e-4), body.centre));
}

} // namespace drft::physics_detail
