// The world's table of materials, and which of them a place on a body has.

#include "physics/world/world.hpp"

#include "base/internal/try.hpp"

namespace drft {

using namespace physics_detail;

namespace {

constexpr std::size_t max_materials = 0xFFFF;

/// Those that lie on it, and may now slide or be carried off.
void wake_sleepers_on(World& world, MaterialId material) {
    for (const Pair& pair : world.pairs.places()) {
        const auto has_it = [&](const Contact& contact) {
            return contact.materials[0] == material || contact.materials[1] == material;
        };
        if (std::ranges::none_of(world.contacts.of(pair), has_it)) continue;
        for (const std::uint32_t slot : pair.bodies)
            if (world.bodies[slot].is_dynamic()) wake_island(world, slot);
    }
}

} // namespace

namespace physics_detail {

Status check_material(const World& world, MaterialId material) {
    if (static_cast<std::size_t>(material) <= world.materials.size()) return {};
    return Error(ErrorCode::not_found, "material %u is not in this world, which has %zu",
                 static_cast<unsigned>(material), world.materials.size());
}

MaterialId material_at(const World& world, std::uint32_t slot, std::uint32_t part, std::uint32_t triangle) {
    if (world.materials.empty()) return MaterialId::none;
    const Body& body = world.bodies[slot];
    MaterialId own = MaterialId::none;
    if (slot == set_slot) {
        if (world.set_materials != nullptr) own = world.set_materials->material_of(part, triangle);
        if (!check_material(world, own)) own = MaterialId::none;
    } else if (part < body.geometry.parts.size()) {
        own = body.geometry.parts[part].material;
    } else if (body.triangle_materials && triangle < body.triangle_materials->size()) {
        own = (*body.triangle_materials)[triangle];
    }
    return own != MaterialId::none ? own : body.material;
}

PhysicsMaterial material_of(const World& world, const Body& body, MaterialId material) {
    if (material == MaterialId::none) return {.friction = body.friction, .restitution = body.restitution};
    return world.materials[static_cast<std::size_t>(material) - 1];
}

} // namespace physics_detail

Result<MaterialId> PhysicsWorld::add_material(const PhysicsMaterial& material) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY(check(material));
    if (world_->materials.size() == max_materials)
        return Error(ErrorCode::limit_exceeded, "a world has at most %zu materials", max_materials);
    if (!world_->materials.push_back(material)) return out_of_memory("a material");
    return static_cast<MaterialId>(world_->materials.size());
}

Result<PhysicsMaterial> PhysicsWorld::material(MaterialId material) const {
    DRFT_TRY(check_material(*world_, material));
    if (material == MaterialId::none) return Error(ErrorCode::not_found, "MaterialId::none names no material");
    return world_->materials[static_cast<std::size_t>(material) - 1];
}

Status PhysicsWorld::change_material(MaterialId id, const PhysicsMaterial& changed) {
    DRFT_TRY(check_idle(*world_));
    DRFT_TRY_ASSIGN(const PhysicsMaterial before, material(id));
    DRFT_TRY(check(changed));
    if (changed == before) return {};
    world_->materials[static_cast<std::size_t>(id) - 1] = changed;
    wake_sleepers_on(*world_, id);
    return {};
}

Status PhysicsWorld::set_triangle_materials(BodyId body, std::span<const MaterialId> materials) {
    DRFT_TRY(check_idle(*world_));
    World& world = *world_;
    DRFT_TRY(check_body(world, body));
    if (!world.bodies[body.index].geometry.surface)
        return Error(ErrorCode::invalid_argument, "body %u has no mesh or heightfield", body.index);
    if (!materials.empty()) DRFT_TRY(check_material(world, std::ranges::max(materials)));
    Array<MaterialId> copy(world.options.allocator);
    if (!copy.append(materials)) return out_of_memory("a mesh's materials");
    auto shared = Shared<Array<MaterialId>>::make(world.options.allocator, std::move(copy));
    if (!shared) return out_of_memory("a mesh's materials");
    disturb(world, body.index);
    world.bodies[body.index].triangle_materials = std::move(shared);
    mark_fresh(world, body.index);
    return {};
}

MaterialId PhysicsWorld::material_at(const BodyHit& hit) const {
    return holds(hit.body) ? physics_detail::material_at(*world_, hit.body.index, hit.part, hit.triangle)
                           : MaterialId::none;
}

} // namespace drft
