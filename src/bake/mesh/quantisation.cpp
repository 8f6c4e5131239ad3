// Chooses the lattices that positions are quantised to. A mesh suits a step, a power of two, with
//     extent / 65536 <= step <= min(extent / 8192, smallest component / 256, finest triangle / 4, clearance / 2, 1 mm).
// Meshes on one lattice round a shared point alike, so no crack opens between them. The whole file shares one if it
// suits every mesh. Otherwise each set of meshes that touch has its own, or keeps its positions exact.

#include "bake/mesh/quantisation.hpp"

#include "bake/mesh/clearance.hpp"
#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// The least size, in steps, of a mesh and of any connected component of it.
constexpr float steps_across_mesh = 8192, steps_across_component = 256;
/// A corner moves by under a step, so a triangle whose altitude is this many steps can neither vanish nor turn over.
constexpr float steps_across_triangle = 4;
/// A triangle that is longer than this for its altitude is a sliver, of which most models have some. Only its length is
/// kept safe.
constexpr float sliver_aspect = 64;
/// A surface moves by at most sqrt(3) / 2 steps, so two that are this many apart, as paint and its road, keep their
/// order.
constexpr float steps_across_gap = 2;
/// In metres.
constexpr float longest_step = 1e-3F;

/// The steps that suit some meshes. There may be none.
struct StepRange {
    float finest = 0, coarsest = INFINITY;

    bool is_empty() const { return finest > coarsest; }
    void narrow(const StepRange& other) {
        finest = std::max(finest, other.finest);
        coarsest = std::min(coarsest, other.coarsest);
    }
};

float smallest_component(const MeshData& mesh) {
    import_detail::DisjointSets components = mesh.components();
    std::vector<Aabb> boxes;
    std::vector<std::uint32_t> box_of(mesh.vertex_count());
    for (std::uint32_t v = 0; v < mesh.vertex_count(); ++v) {
        const std::uint32_t first = components.find(v);
        if (first == v) {
            box_of[v] = static_cast<std::uint32_t>(boxes.size());
            boxes.emplace_back();
        }
        boxes[box_of[first]] = merge(boxes[box_of[first]], mesh.positions[v]);
    }
    float smallest = INFINITY;
    for (const Aabb& box : boxes)
        if (const float size = max_component(extent(box)); size > 0) smallest = std::min(smallest, size);
    return smallest;
}

/// The least altitude of any triangle, where a sliver counts as `sliver_aspect` times as long as it is high. Triangles
/// that are no larger than the rounding of their own corners are no detail.
float finest_triangle(const MeshData& mesh, const Aabb& bounds) {
    const double rounding = 0x1p-21 * max_component(max(abs(bounds.min), abs(bounds.max)));
    double least = INFINITY; // All lengths here are squared.
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const Vec3 corner = mesh.positions[mesh.indices[i]];
        const DVec3 a = to_double(mesh.positions[mesh.indices[i + 1]] - corner),
                    b = to_double(mesh.positions[mesh.indices[i + 2]] - corner);
        const double aa = dot(a, a), bb = dot(b, b), ab = dot(a, b);
        const double longest = std::max(std::max(aa, bb), aa + bb - 2 * ab), twice_area = aa * bb - ab * ab;
        if (twice_area >= least * longest || !(twice_area > 0) || longest <= rounding * rounding) continue;
        least = std::min(least, std::max(twice_area / longest, longest / (sliver_aspect * sliver_aspect)));
    }
    return static_cast<float>(square_root(least));
}

StepRange steps_for(const Submesh& submesh, double metres_per_unit) {
    // A placement takes a prototype off any lattice, and it is stored only once anyway.
    if (!submesh.placements.empty()) return {.finest = finest_step(submesh.bounds), .coarsest = 0};
    return {finest_step(submesh.bounds), coarsest_step(submesh.mesh, submesh.bounds, metres_per_unit)};
}

/// Which submesh first put a vertex in each cell. Cells are told apart by a 32-bit hash, and a rare clash only joins
/// two submeshes that need not have been.
class CellOwners {
public:
    CellOwners(std::size_t points, double cell) : slots_(std::bit_ceil(points + points / 2 + 1)), per_unit_(1 / cell) {}

    /// The owner, which is `submesh` if there was none; it then keeps the cell if it `claims` it.
    std::uint32_t visit(Vec3 point, std::uint32_t submesh, bool claims) {
        std::uint64_t hash = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            hash = mix_bits(hash + std::bit_cast<std::uint64_t>(point[axis] * per_unit_ + 0x1.8p52));
        const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
        std::size_t slot = hash & (slots_.size() - 1);
        while (slots_[slot].tag != 0 && slots_[slot].tag != tag) slot = (slot + 1) & (slots_.size() - 1);
        if (slots_[slot].tag != 0) return slots_[slot].submesh;
        if (claims) slots_[slot] = {tag, submesh};
        return submesh;
    }

private:
    struct Slot {
        std::uint32_t tag = 0, submesh = 0;
    };
    std::vector<Slot> slots_;
    double per_unit_;
};

/// Joins submeshes where one's box ends on the plane that another's begins on: they may meet with no point in common.
void join_abutting(const std::vector<Submesh>& submeshes, double cell, import_detail::DisjointSets& sets) {
    struct Face {
        double plane;
        bool is_end;
        std::uint32_t submesh;
    };
    for (std::size_t axis = 0; axis < 3; ++axis) {
        std::vector<Face> faces;
        for (std::uint32_t i = 0; i < submeshes.size(); ++i)
            for (const Mat4& placement : submeshes[i].instance_transforms()) {
                const Aabb box = transform_bounds(placement, submeshes[i].bounds);
                faces.push_back({std::round(box.min[axis] / cell), false, i});
                faces.push_back({std::round(box.max[axis] / cell), true, i});
            }
        std::ranges::sort(faces, {},
                          [](const Face& face) { return std::tuple(face.plane, face.is_end, face.submesh); });
        for (std::size_t first = 0, last = 0; first < faces.size(); first = ++last) {
            while (last + 1 < faces.size() && faces[last + 1].plane == faces[first].plane) ++last;
            if (faces[first].is_end == faces[last].is_end) continue;
            for (std::size_t i = first; i < last; ++i) sets.join(faces[i].submesh, faces[last].submesh);
        }
    }
}

import_detail::DisjointSets join_touching(const std::vector<Submesh>& submeshes, float cell) {
    std::size_t stored = 0, placed = 0;
    for (const Submesh& submesh : submeshes)
        (submesh.placements.empty() ? stored : placed) +=
            submesh.mesh.vertex_count() * submesh.instance_transforms().size();
    import_detail::DisjointSets sets(submeshes.size());
    if (stored == 0) return sets;
    // Searching a forest's every leaf would cost more than the whole bake, so then all are taken to touch.
    if (placed > 4 * stored + (1 << 21)) {
        for (std::uint32_t i = 0; i < submeshes.size(); ++i) sets.join(0U, i);
        return sets;
    }
    join_abutting(submeshes, cell, sets);
    CellOwners owners(stored, cell);
    for (std::uint32_t i = 0; i < submeshes.size(); ++i)
        if (submeshes[i].placements.empty())
            for (const Vec3 position : submeshes[i].mesh.positions) sets.join(i, owners.visit(position, i, true));
    for (std::uint32_t i = 0; i < submeshes.size(); ++i)
        for (const Mat4& placement : submeshes[i].placements)
            for (const Vec3 position : submeshes[i].mesh.positions)
                sets.join(i, owners.visit(transform_point(placement, position), i, false));
    return sets;
}

} // namespace

float finest_step(const Aabb& bounds) {
    const float reach = max_component(max(abs(bounds.min), abs(bounds.max)));
    const float estimate = std::max({max_component(extent(bounds)) / 65536, reach / 0x1p25F, 0x1p-100F});
    float step = std::ldexp(1.0F, std::ilogb(estimate));
    for (int attempt = 0; attempt < 8; ++attempt, step *= 2)
        if (fits_lattice(bounds, step)) return step;
    return INFINITY;
}

float coarsest_step(const MeshData& mesh, const Aabb& bounds, double metres_per_unit) {
    return std::min(
        {max_component(extent(bounds)) / steps_across_mesh, smallest_component(mesh) / steps_across_component,
         finest_triangle(mesh, bounds) / steps_across_triangle, static_cast<float>(longest_step / metres_per_unit)});
}

std::vector<float> coarsest_steps_for_layers(std::span<const Submesh> submeshes, float step) {
    std::vector<float> steps = find_clearances(submeshes, steps_across_gap * step);
    for (float& clearance : steps) clearance /= steps_across_gap;
    return steps;
}

AttributeBits exact_attributes(const MeshData& mesh) {
    Aabb box;
    for (const Vec2 uv : mesh.uvs) box = merge(box, Vec3{uv.x, uv.y, 0});
    return max_component(extent(box)) > widest_quantised_uvs ? bit_of(Attribute::uvs) : 0;
}

Result<QuantisedMeshes> choose_quantisation(BakeContext& context, ResidentMeshes resident, bool quantise,
                                            double metres_per_unit) {
    const std::size_t count = resident.submeshes.size();
    QuantisedMeshes result = {std::move(resident.submeshes), std::vector<Quantisation>(count)};
    if (!quantise) return result;
    std::vector<StepRange> ranges(count);
    DRFT_TRY(context.for_each("quantising", count, [&](std::size_t i) {
        ranges[i] = steps_for(result.submeshes[i], metres_per_unit);
        result.quantisations[i].raw_attributes = exact_attributes(result.submeshes[i].mesh);
        return Status();
    }));
    StepRange whole;
    for (const StepRange& range : ranges) whole.narrow(range);
    float coarsest_used = 0;
    for (const StepRange& range : ranges)
        if (!range.is_empty()) coarsest_used = std::max(coarsest_used, std::min(range.coarsest, whole.finest));
    if (coarsest_used > 0) {
        const std::vector<float> steps = coarsest_steps_for_layers(result.submeshes, coarsest_used);
        for (std::size_t i = 0; i < count; ++i)
            for (StepRange* range : {&ranges[i], &whole}) range->narrow({.coarsest = steps[i]});
    }
    if (!whole.is_empty()) {
        for (Quantisation& quantisation : result.quantisations) quantisation.lattice_step = whole.finest;
        return result;
    }

    import_detail::DisjointSets sets = join_touching(result.submeshes, whole.finest);
    for (std::uint32_t i = 0; i < count; ++i) ranges[sets.find(i)].narrow(ranges[i]);
    for (std::uint32_t i = 0; i < count; ++i) {
        const StepRange& range = ranges[sets.find(i)];
        if (range.is_empty())
            result.quantisations[i].raw_positions = true;
        else
            result.quantisations[i].lattice_step = whole.finest <= range.coarsest ? whole.finest : range.finest;
    }
    return result;
}

} // namespace drft::bake_detail
