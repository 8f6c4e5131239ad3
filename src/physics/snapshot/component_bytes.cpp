// A saved world's fluids, vehicles and cloths. Each is saved as it was given, with its state, and defined again.

#include "physics/snapshot/byte_io.hpp"

#include "base/internal/try.hpp"

namespace drft::physics_detail {

namespace {

// These are saved as they lie in memory, so none may have padding.
static_assert(sizeof(WheelOptions) == 84 && sizeof(Drivetrain) == 60 && sizeof(Wheel) == 88 &&
              sizeof(ClothFabric) == 32 && sizeof(PinRecord) == 56 && sizeof(ClothMotion) == 72 &&
              sizeof(Particle) == 24);

struct SavedFluid {
    FluidOptions options;
};
struct SavedVehicle {
    BodyId chassis;
    VehicleOptions options;
    Drivetrain drivetrain;
};
struct SavedCloth {
    DVec3 origin;
    ClothFabric fabric;
    ClothMotion motion;
};

void fields(auto& io, SavedFluid& fluid) {
    FluidOptions& o = fluid.options;
    io(o.bounds, o.density, o.current, o.drag, o.damping, o.mask);
}

void fields(auto& io, SavedVehicle& vehicle) {
    VehicleOptions& o = vehicle.options;
    io(vehicle.chassis, o.max_torque, o.torque_curve, o.idle_rpm, o.max_rpm, o.engine_braking, o.gears, o.reverse_gear,
       o.shift_up_rpm, o.shift_down_rpm, o.shift_seconds, o.steering_speed, o.air_drag, o.layer, o.mask, o.anti_lock,
       o.traction_control, vehicle.drivetrain);
}

void fields(auto& io, SavedCloth& cloth) {
    io(cloth.origin, cloth.fabric, cloth.motion);
}

template <class Item, class Write>
void write_all(const Components<Item>& items, Writer& out, Write write) {
    out(items.size());
    for (const Item& item : items) {
        out(item.generation);
        if (item) write(item, *item.definition);
    }
}

/// `read` fills in the state and elements of one that is live, and returns its definition.
template <class Item, class Read>
Status read_all(const char* what, Components<Item>& items, Reader& in, Read read) {
    const auto count = in.next<std::uint32_t>();
    for (std::uint32_t i = 0; i < count && !in.overran(); ++i) {
        if (!items.append(in.next<std::uint32_t>())) return out_of_memory(what);
        Item& item = items.edit(i);
        if (!item) continue;
        Result<typename Item::Definition> definition = read(item);
        if (in.overran()) break;
        if (!definition) return definition.error().within("%s %u", what, i);
        item.definition = Shared<typename Item::Definition>::make(item.elements.allocator(), std::move(*definition));
        if (!item.definition || !item.next_elements.reserve(item.elements.size())) return out_of_memory(what);
    }
    return require(!in.overran(), "it stops short");
}

bool is_sound(const World& world, const Wheel& w) {
    const float numbers[] = {w.traction[0], w.traction[1], w.deflection[0], w.deflection[1],
                             w.slip,        w.load,        w.spin,          w.compression};
    return is_bounded(w.arm) && is_bounded(w.force) && max_component(abs(w.normal)) < 2 && is_finite(w.normal) &&
           std::abs(w.angle) < 7 && std::abs(w.steer) < 4 && w.material <= world.materials.size() &&
           std::ranges::all_of(numbers, [](float number) { return is_bounded(number); });
}

Result<VehicleDefinition> read_vehicle(const World& world, Reader& in, Vehicle& vehicle) {
    SavedVehicle saved;
    Array<WheelOptions> wheels(world.options.allocator);
    in.record(saved);
    if (!in.list(wheels) || !in.list(vehicle.elements)) return out_of_memory("a vehicle");
    DRFT_TRY(check_not_the_set(world, saved.chassis, "a chassis"));
    DRFT_TRY_ASSIGN(VehicleDefinition definition,
                    define_vehicle(saved.chassis, wheels, saved.options, wheels.allocator()));
    DRFT_TRY(check(vehicle.state = saved.drivetrain, definition));
    DRFT_TRY(
        require(vehicle.elements.size() == wheels.size() &&
                    std::ranges::all_of(vehicle.elements, [&](const Wheel& wheel) { return is_sound(world, wheel); }),
                "a wheel's state is not a possible one"));
    return definition;
}

Result<ClothDefinition> read_cloth(const World& world, Reader& in, Cloth& cloth) {
    SavedCloth saved;
    ClothDefinition definition(world.options.allocator);
    in.record(saved);
    if (!in.list(definition.vertices) || !in.list(definition.indices) || !in.list(definition.pins) ||
        !in.list(cloth.elements))
        return out_of_memory("a cloth");
    definition.origin = saved.origin;
    definition.fabric = saved.fabric;
    DRFT_TRY(complete(definition));
    const ClothMotion& motion = cloth.state = saved.motion;
    DRFT_TRY(check(motion.wind));
    DRFT_TRY(check_vector(motion.origin, "its origin", 1e12));
    DRFT_TRY(check_ranges({{"its time at rest", motion.rest_time, 0, 1}, {"its clock", motion.time, 0, 12}}));
    DRFT_TRY(require(cloth.elements.size() == definition.particle_count() + definition.pins.size(),
                     "its particles do not match its mesh"));
    for (const Vec3 corner : {motion.bounds.min, motion.bounds.max})
        DRFT_TRY(check_vector(to_double(corner), "its bounds"));
    for (const Particle& particle : cloth.elements)
        for (const Vec3 vector : {particle.position, particle.velocity})
            DRFT_TRY(check_vector(to_double(vector), "a particle"));
    return definition;
}

} // namespace

void write_components(const World& world, Writer& out) {
    write_all(world.fluids, out, [&](const Fluid&, const FluidOptions& options) { out.record(SavedFluid{options}); });
    write_all(world.vehicles, out, [&](const Vehicle& vehicle, const VehicleDefinition& definition) {
        out.record(SavedVehicle{definition.chassis, definition.options, vehicle.state});
        out.list(definition.wheel_options);
        out.list(vehicle.elements);
    });
    write_all(world.cloths, out, [&](const Cloth& cloth, const ClothDefinition& definition) {
        out.record(SavedCloth{definition.origin, definition.fabric, cloth.state});
        out.list(definition.vertices);
        out.list(definition.indices);
        out.list(definition.pins);
        out.list(cloth.elements);
    });
}

Status read_components(World& world, Reader& in) {
    DRFT_TRY(read_all("fluid", world.fluids, in, [&](Fluid&) -> Result<FluidOptions> {
        SavedFluid saved;
        in.record(saved);
        DRFT_TRY(check(saved.options));
        return saved.options;
    }));
    DRFT_TRY(
        read_all("vehicle", world.vehicles, in, [&](Vehicle& vehicle) { return read_vehicle(world, in, vehicle); }));
    return read_all("cloth", world.cloths, in, [&](Cloth& cloth) { return read_cloth(world, in, cloth); });
}

} // namespace drft::physics_detail
