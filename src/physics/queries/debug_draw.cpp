// A world as lines.

#include "collide/internal/obstacles.hpp"
#include "physics/vehicle/tyres.hpp"

#include "base/internal/elementary.hpp"

namespace drft {

using namespace physics_detail;

namespace {

constexpr int circle_sides = 24;

/// Draws in the frame of a pose.
class Pen {
public:
    Pen(DebugLineSink sink, DebugLineKind kind, const Pose& pose = {}) : sink_(sink), kind_(kind), pose_(pose) {}

    void line(DVec3 from, DVec3 to) const { sink_(placed(from), placed(to), kind_); }

    void box(const DAabb& box) const {
        const auto corner = [&](unsigned i) {
            return DVec3{((i & 1) != 0 ? box.max : box.min).x, ((i & 2) != 0 ? box.max : box.min).y,
                         ((i & 4) != 0 ? box.max : box.min).z};
        };
        for (unsigned i = 0; i < 8; ++i)
            for (const unsigned axis : {1U, 2U, 4U})
                if ((i & axis) == 0) line(corner(i), corner(i | axis));
    }

    /// Of a polytope, only the core: its rounding is left out.
    void shape(const ConvexShape& shape) const {
        const std::span<const Vec3> points = shape.points();
        if (shape.face_count() == 0) return round(to_double(points.front()), to_double(points.back()), shape);
        for (std::size_t face = 0; face < shape.face_count(); ++face) {
            const std::span<const std::uint8_t> loop = shape.face_loop(face);
            // Each edge is in two faces, once each way.
            for (std::size_t i = 0; i < loop.size(); ++i)
                if (const std::uint8_t next = loop[(i + 1) % loop.size()]; loop[i] < next)
                    line(to_double(points[loop[i]]), to_double(points[next]));
        }
    }

private:
    DVec3 placed(DVec3 point) const { return pose_.position + rotate(to_double(pose_.rotation), point); }

    /// From `u` toward `v`, by so many sides of a circle.
    void arc(DVec3 centre, DVec3 u, DVec3 v, int sides = circle_sides) const {
        const auto at = [&](int side) {
            const SineCosine angle = sine_cosine(2 * pi * side / circle_sides);
            return centre + u * angle.cosine + v * angle.sine;
        };
        for (int side = 0; side < sides; ++side) line(at(side), at(side + 1));
    }

    /// A sphere, capsule or cylinder.
    void round(DVec3 from, DVec3 to, const ConvexShape& shape) const {
        const double radius = shape.radius() + shape.side_radius();
        const DVec3 axis = normalize(to - from, DVec3{0, 1, 0}), u = perpendicular(axis) * radius, v = cross(axis, u);
        for (const double sign : {-1.0, 1.0}) {
            const DVec3 end = sign < 0 ? from : to, out = axis * (sign * shape.radius());
            if (sign < 0 || from != to) arc(shape.side_radius() > 0 ? end + out : end, u, v);
            for (const DVec3 aside : {u, v}) {
                if (shape.side_radius() == 0) arc(end, aside, out, circle_sides / 2);
                if (from != to) line(from + aside * sign, to + aside * sign);
            }
        }
    }

    DebugLineSink sink_;
    DebugLineKind kind_;
    Pose pose_;
};

DebugLineKind kind_of(const Body& body) {
    if (body.sensor) return DebugLineKind::sensor;
    if (body.is_dynamic()) return body.is_awake() ? DebugLineKind::awake : DebugLineKind::asleep;
    return body.is_fixed() ? DebugLineKind::fixed : DebugLineKind::kinematic;
}

/// Metres: how long a body's normals and axes are drawn.
double mark_size(const Body& body) {
    return body.geometry.reach / 3.0;
}

void draw_body(const World& world, const Body& body, DebugLineSink sink, const DebugDrawOptions& options) {
    if (options.shapes)
        for (const ChildShape& part : body.geometry.parts)
            Pen(sink, kind_of(body), body.pose_of(part)).shape(part.shape);
    if (options.triangles && body.geometry.surface) {
        const Pen pen(sink, kind_of(body), body.pose);
        body.geometry.surface->visit_triangles(
            rounded_out(body.local_box(options.within)), [&](const Triangle& triangle) {
                for (std::size_t i = 0; i < 3; ++i)
                    pen.line(to_double(triangle.corners[i]), to_double(triangle.corners[(i + 1) % 3]));
                return true;
            });
    }
    if (options.bounds) Pen(sink, DebugLineKind::bounds).box(to_double(body.bounds));
    if (!options.contacts) return;
    for (const Neighbor neighbor : world.neighbors_of(body)) {
        if (!neighbor.comes_later()) continue;
        for (const Contact& contact : world.contacts.of(world.pairs[neighbor.pair()]))
            for (const Contact::Point& point : std::span(contact.points, contact.point_count)) {
                const DVec3 at = body.centre + to_double(point.offset);
                sink(at, at - to_double(contact.normal) * mark_size(body), DebugLineKind::contact);
            }
    }
}

void draw_joint(const World& world, const Joint& joint, DebugLineSink sink, const DAabb& within) {
    const JointFrames frames = frames_of(world, joint);
    const Body &a = world.bodies[joint.link.bodies[0]], &b = world.bodies[joint.link.bodies[1]];
    const DVec3 anchors[2] = {a.centre + to_double(frames.arms[0]), b.centre + to_double(frames.arms[1])};
    if (!overlaps(merge(DAabb{anchors[0], anchors[0]}, anchors[1]), within)) return;
    sink(anchors[0], anchors[1], DebugLineKind::joint);
    for (std::size_t side = 0; side < 2; ++side) {
        const Body& body = side == 0 ? a : b;
        if (body.is_fixed()) continue;
        const DVec3 axis = to_double(rotate(frames.rotations[side], Vec3{1, 0, 0}));
        sink(body.centre, anchors[side], DebugLineKind::joint);
        sink(anchors[side], anchors[side] + axis * mark_size(body), DebugLineKind::joint);
    }
}

void draw_cloth(const Cloth& cloth, DebugLineSink sink) {
    const Pen pen(sink, cloth.state.is_asleep() ? DebugLineKind::asleep : DebugLineKind::awake, {cloth.state.origin});
    for (const ClothBatch<2>& batch : cloth.definition->edges)
        for (std::size_t lane = 0; lane < batch_width && batch.particles[0][lane] != batch.particles[1][lane]; ++lane)
            pen.line(to_double(cloth.elements[batch.particles[0][lane]].position),
                     to_double(cloth.elements[batch.particles[1][lane]].position));
}

void draw_components(const World& world, DebugLineSink sink, const DAabb& within) {
    for (const Cloth& cloth : world.cloths)
        if (cloth && overlaps(collide_detail::moved(to_double(cloth.state.bounds), cloth.state.origin), within))
            draw_cloth(cloth, sink);
    for (const Vehicle& vehicle : world.vehicles) {
        if (!vehicle) continue;
        const Body& chassis = world.bodies[vehicle.definition->chassis.index];
        for (std::size_t i = 0; i < vehicle.elements.size() && overlaps(to_double(chassis.bounds), within); ++i) {
            const Pose pose = pose_of_wheel(chassis, vehicle, i);
            Pen(sink, kind_of(chassis), {pose.position, pose.rotation * y_to_axle})
                .shape(vehicle.definition->wheels[i].shape);
        }
    }
}

} // namespace

void PhysicsWorld::draw(DebugLineSink line, const DebugDrawOptions& options) const {
    const World& world = *world_;
    for (std::uint32_t slot = set_slot + 1; slot < world.bodies.size(); ++slot)
        if (const Body& body = world.bodies[slot];
            world.bodies.is_live(slot) && body.enabled && overlaps(to_double(body.bounds), options.within))
            draw_body(world, body, line, options);
    if (options.shapes) draw_components(world, line, options.within);
    for (std::uint32_t index = 0; options.joints && index < world.joints.size(); ++index)
        if (world.joints.is_live(index) && !world.joints[index].broken)
            draw_joint(world, world.joints[index], line, options.within);
}

} // namespace drft
