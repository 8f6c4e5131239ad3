// Adding, changing and reading cloths.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

namespace drft {

using namespace physics_detail;

namespace {

Status check_cloth(const World& world, ClothId id) {
    if (world.cloths.holds(id)) return {};
    return Error(ErrorCode::not_found, "cloth %u of generation %u is not in this world", id.index, id.generation);
}

Status check_size(std::uint64_t vertices, std::uint64_t indices) {
    if (vertices <= ClothOptions::max_vertices && indices <= 12 * ClothOptions::max_vertices) return {};
    return Error(ErrorCode::limit_exceeded, "a cloth has at most %zu vertices, and four times as many triangles",
                 ClothOptions::max_vertices);
}

Vec3 place_of(const PinRecord& record, Vec3 in_cloth) {
    return to_float(record.position) + rotate(record.rotation, in_cloth);
}

} // namespace

Result<ClothId> PhysicsWorld::add_cloth(std::span<const Vec3> vertices, std::span<const std::uint32_t> indices,
                                        const ClothOptions& options) {
    DRFT_TRY(check_idle(*world_));
    World& world = *world_;
    DRFT_TRY(check_size(vertices.size(), indices.size()));
    DRFT_TRY(check(options.pose, "a cloth's"));
    const Quat rotation = to_float(normalize(to_double(options.pose.rotation)));
    ClothDefinition cloth(world.options.allocator);
    cloth.origin = options.pose.position;
    cloth.fabric = options.fabric;
    if (!cloth.vertices.append(vertices) || !cloth.indices.append(indices) || !cloth.pins.reserve(options.pins.size()))
        return out_of_memory("a cloth");
    for (const ClothPin& pin : options.pins) {
        if (pin.body) DRFT_TRY(check_body(world, pin.body));
        const Body& body = world.bodies[pin.body ? pin.body.index : set_slot];
        cloth.pins.push_back_reserved(
            {pin.body ? body.local_point(cloth.origin) : DVec3{}, conjugate(body.pose.rotation) * rotation, pin});
    }
    DRFT_TRY(complete(cloth));

    Array<Particle> particles(world.options.allocator);
    if (!particles.resize(cloth.particle_count() + cloth.pins.size())) return out_of_memory("a cloth");
    ClothMotion motion = {.origin = cloth.origin, .bounds = {}, .wind = {}};
    for (const std::uint32_t vertex : indices)
        particles[cloth.particle_of[vertex]].position = rotate(rotation, vertices[vertex]);
    particles[0].position = rotate(rotation, cloth.first_place);
    for (std::size_t i = 0; i < cloth.particle_count(); ++i)
        motion.bounds = merge(motion.bounds, particles[i].position);
    for (std::size_t i = 0; i < cloth.pins.size(); ++i)
        particles[cloth.particle_count() + i].position = place_of(cloth.pins[i], vertices[cloth.pins[i].pin.vertex]);
    const auto id = world.cloths.add<ClothId>(std::move(cloth), motion, particles);
    if (!id) return out_of_memory("a cloth");
    return id;
}

Result<ClothId> PhysicsWorld::add_cloth(const ClothGrid& grid, const ClothOptions& options) {
    const std::uint32_t columns = grid.columns, rows = grid.rows;
    DRFT_TRY(check_ranges({{"a cloth's width", grid.width, 1e-3, 1e4},
                           {"a cloth's height", grid.height, 1e-3, 1e4},
                           {"a cloth's columns", static_cast<double>(columns), 2},
                           {"a cloth's rows", static_cast<double>(rows), 2}}));
    DRFT_TRY(check_size(std::uint64_t{columns} * rows, 0));
    Array<Vec3> vertices(world_->options.allocator);
    Array<std::uint32_t> indices(world_->options.allocator);
    const std::size_t count = std::size_t{columns} * rows;
    if (!vertices.reserve(count) || !indices.reserve(6 * count)) return out_of_memory("a cloth");
    for (std::uint32_t i = 0; i < count; ++i) {
        const std::uint32_t row = i / columns, column = i % columns, below = i + columns;
        vertices.push_back_reserved({grid.width * static_cast<float>(column) / static_cast<float>(columns - 1),
                                     0 - grid.height * static_cast<float>(row) / static_cast<float>(rows - 1), 0});
        if (row + 1 == rows || column + 1 == columns) continue;
        // The diagonals alternate, or it would drape askew.
        const bool falls = (row + column) % 2 == 0;
        for (const std::uint32_t corner : {i, below, falls ? below + 1 : i + 1, falls ? i : below, below + 1, i + 1})
            indices.push_back_reserved(corner);
    }
    return add_cloth(vertices, indices, options);
}

Status PhysicsWorld::remove_cloth(ClothId cloth_id) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY_ASSIGN(const ClothState last, state(cloth_id));
    wake_bodies(grown(last.bounds, 2.0 * world_->cloths[cloth_id.index].definition->fabric.thickness));
    world_->cloths.remove(cloth_id.index);
    return {};
}

Status PhysicsWorld::set_wind(ClothId cloth_id, const Wind& wind) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_cloth(*world_, cloth_id));
    DRFT_TRY(check(wind));
    ClothMotion& motion = world_->cloths.edit(cloth_id.index).state;
    motion.wind = wind;
    if (wind.velocity != Vec3{}) motion.rest_time = 0;
    return {};
}

Status PhysicsWorld::pose_cloth(ClothId cloth_id, std::span<const Mat4> palette) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check_cloth(*world_, cloth_id));
    const ClothDefinition& definition = *world_->cloths[cloth_id.index].definition;
    const auto posed = [&](const ClothPin& pin) {
        return transform_point(palette[pin.joint], definition.vertices[pin.vertex]);
    };
    for (const PinRecord& record : definition.pins) {
        if (record.pin.joint == ClothPin::no_joint) continue;
        if (record.pin.joint >= palette.size())
            return Error(ErrorCode::invalid_argument, "a pin follows joint %u, and the palette has %zu",
                         record.pin.joint, palette.size());
        DRFT_TRY(check_vector(to_double(posed(record.pin)), "a posed pin", 1e6));
    }
    Cloth& cloth = world_->cloths.edit(cloth_id.index);
    for (std::size_t i = 0; i < definition.pins.size(); ++i) {
        const PinRecord& record = definition.pins[i];
        if (record.pin.joint == ClothPin::no_joint) continue;
        const Vec3 place = place_of(record, posed(record.pin));
        if (std::exchange(cloth.elements[definition.particle_count() + i].position, place) != place)
            cloth.state.rest_time = 0;
    }
    return {};
}

Result<ClothState> PhysicsWorld::state(ClothId cloth_id) const {
    DRFT_TRY(check_cloth(*world_, cloth_id));
    const Cloth& cloth = world_->cloths[cloth_id.index];
    const ClothMotion& motion = cloth.state;
    return ClothState{count_of(cloth.definition->vertices),
                      motion.origin,
                      {motion.origin + to_double(motion.bounds.min), motion.origin + to_double(motion.bounds.max)},
                      motion.is_asleep(),
                      cloth.definition->indices};
}

Status PhysicsWorld::read_cloth(ClothId cloth_id, std::span<Vec3> positions, std::span<Vec3> normals) const {
    DRFT_TRY(check_cloth(*world_, cloth_id));
    const Cloth& cloth = world_->cloths[cloth_id.index];
    const ClothDefinition& definition = *cloth.definition;
    const std::size_t count = definition.vertices.size();
    if (positions.size() != count || (!normals.empty() && normals.size() != count))
        return Error(ErrorCode::invalid_argument,
                     "this cloth has %zu vertices, and there must be room for just so many", count);
    if (!normals.empty()) {
        // There are no more particles than vertices, so their normals fit where the positions will go.
        sum_normals(definition, cloth.elements, positions);
        for (std::size_t i = 0; i < count; ++i) normals[i] = normalize(positions[definition.particle_of[i]], {0, 0, 1});
    }
    for (std::size_t i = 0; i < count; ++i) positions[i] = cloth.elements[definition.particle_of[i]].position;
    return {};
}

} // namespace drft
