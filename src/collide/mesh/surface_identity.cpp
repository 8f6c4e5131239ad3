#include "collide/internal/surface_access.hpp"

#include "base/internal/hash.hpp"
#include "collide/mesh/instanced_mesh.hpp"

#include <bit>

namespace drft::collide_detail {

namespace {

std::uint64_t hash_with(std::uint64_t hash, float first, float second) {
    return mix_bits(hash +
                    (std::uint64_t{std::bit_cast<std::uint32_t>(first)} << 32 | std::bit_cast<std::uint32_t>(second)));
}

std::uint64_t hash_instances(const InstancedMesh& mesh) {
    std::uint64_t hash = 0;
    for (const TriangleMesh& prototype : mesh.prototypes) hash = mix_bits(hash + identify(prototype).present);
    for (const InstanceRecord& record : mesh.instances) {
        hash = mix_bits(hash + record.prototype);
        for (const double element : record.matrix().m) hash = mix_bits(hash + std::bit_cast<std::uint64_t>(element));
    }
    return hash;
}

} // namespace

// Saved worlds hold these hashes, so they must never change.

std::uint64_t hash_height(std::size_t sample, float height) {
    return mix_bits(std::uint64_t{sample} << 32 | std::bit_cast<std::uint32_t>(height));
}

SurfaceIdentity identify(Surface surface) {
    if (const HeightGrid* grid = SurfaceAccess::grid(surface)) {
        const std::uint64_t layout = hash_with(
            hash_with(mix_bits(std::uint64_t{grid->width} << 32 | grid->depth), grid->spacing, grid->origin.x),
            grid->origin.y, grid->origin.z);
        return {mix_bits(layout + grid->heights_hash), mix_bits(layout + grid->first_heights_hash)};
    }
    if (const InstancedMesh* instanced = SurfaceAccess::instances(surface)) {
        const std::uint64_t hash = hash_instances(*instanced);
        return {hash, hash};
    }
    const MeshView mesh = SurfaceAccess::mesh(surface);
    std::uint64_t sum = 0;
    for (std::uint32_t i = 0; i < mesh.header().triangle_count; ++i) {
        const Triangle triangle = mesh.triangle(i);
        const auto& [a, b, c] = triangle.corners;
        std::uint64_t hash = hash_with(mix_bits(i), a.x, a.y);
        hash = hash_with(hash_with(hash, a.z, b.x), b.y, b.z);
        sum += hash_with(hash_with(hash, c.x, c.y), c.z, triangle.two_sided ? 1 : 0);
    }
    return {sum, sum};
}

} // namespace drft::collide_detail
