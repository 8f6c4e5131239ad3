#include "bake/baking.hpp"
#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

// Meshes on one lattice round a shared point alike, so no crack opens between them. The whole file shares one if it
// is fine enough for every mesh. Otherwise each set of meshes that touch has its own, or keeps
// its positions exact.

namespace drft::bake_detail {
namespace {

/// The least size, in steps, of a mesh and of any connected piece of it.
constexpr float steps_across_mesh = 8192, steps_across_piece = 256;
/// Past this span, 16 bits cannot place a UV to a quarter of a texel of a 4,096-texel picture.
constexpr float widest_quantised_uvs = 8;

/// The steps that suit some meshes. There may be none.
struct StepRange {
    float finest = 0, coarsest = INFINITY;

    bool is_empty() const { return finest > coarsest; }
    void narrow(const StepRange& other) {
        finest = std::max(finest, other.finest);
        coarsest = std::min(coarsest, other.coarsest);
    }
};

float smallest_piece(const PartMesh& mesh) {
    DisjointSets pieces(mesh.vertex_count());
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        pieces.join(mesh.indices[i], mesh.indices[i + 1], mesh.indices[i + 2]);
    }
    std::vector<Aabb> boxes;
    std::vector<std::uint32_t> box_of(mesh.vertex_count());
    for (std::uint32_t v = 0; v < mesh.vertex_count(); ++v) {
        const std::uint32_t first = pieces.find(v);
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

StepRange steps_for(const Part& part) {
    // A placement takes a prototype off any lattice, and it is stored only once anyway.
    if (!part.placements.empty()) return {.finest = finest_step(part.bounds), .coarsest = 0};
    return {finest_step(part.bounds), coarsest_step(part.mesh, part.bounds)};
}

/// Which part first put a vertex in each cell. Cells are told apart by a 32-bit hash, and a rare clash only joins
/// two parts that need not have been.
class CellOwners {
public:
    CellOwners(std::size_t points, double cell) : slots_(std::bit_ceil(points + points / 2 + 1)), per_unit_(1 / cell) {}

    /// The owner, which is `part` if there was none; it then keeps the cell if it `claims` it.
    std::uint32_t visit(Vec3 point, std::uint32_t part, bool claims) {
        std::uint64_t hash = 0;
        for (std::size_t axis = 0; axis < 3; ++axis)
            hash = mix_bits(hash + std::bit_cast<std::uint64_t>(point[axis] * per_unit_ + 0x1.8p52));
        const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
        std::size_t slot = hash & (slots_.size() - 1);
        while (slots_[slot].tag != 0 && slots_[slot].tag != tag) slot = (slot + 1) & (slots_.size() - 1);
        if (slots_[slot].tag != 0) return slots_[slot].part;
        if (claims) slots_[slot] = {tag, part};
        return part;
    }

private:
    struct Slot {
        std::uint32_t tag = 0, part = 0;
    };
    std::vector<Slot> slots_;
    double per_unit_;
};

/// Joins parts where one's box ends on the plane that another's begins on: they may meet with no point in common.
void join_abutting(const std::vector<Part>& parts, double cell, DisjointSets& sets) {
    struct Face {
        double plane;
        bool is_end;
        std::uint32_t part;
    };
    for (std::size_t axis = 0; axis < 3; ++axis) {
        std::vector<Face> faces;
        for (std::uint32_t i = 0; i < parts.size(); ++i)
            for (const Mat4& placement : parts[i].drawn_at()) {
                const Aabb box = transform_bounds(placement, parts[i].bounds);
                faces.push_back({std::round(box.min[axis] / cell), false, i});
                faces.push_back({std::round(box.max[axis] / cell), true, i});
            }
        std::ranges::sort(faces, {}, [](const Face& face) { return std::tuple(face.plane, face.is_end, face.part); });
        for (std::size_t first = 0, last = 0; first < faces.size(); first = ++last) {
            while (last + 1 < faces.size() && faces[last + 1].plane == faces[first].plane) ++last;
            if (faces[first].is_end == faces[last].is_end) continue;
            for (std::size_t i = first; i < last; ++i) sets.join(faces[i].part, faces[last].part);
        }
    }
}

DisjointSets join_touching(const std::vector<Part>& parts, float cell) {
    std::size_t stored = 0, placed = 0;
    for (const Part& part : parts)
        (part.placements.empty() ? stored : placed) += part.mesh.vertex_count() * part.drawn_at().size();
    DisjointSets sets(parts.size());
    if (stored == 0) return sets;
    // Searching a forest's every leaf would cost more than the whole bake, so then all are taken to touch.
    if (placed > 4 * stored + (1 << 21)) {
        for (std::uint32_t i = 0; i < parts.size(); ++i) sets.join(0U, i);
        return sets;
    }
    join_abutting(parts, cell, sets);
    CellOwners owners(stored, cell);
    for (std::uint32_t i = 0; i < parts.size(); ++i)
        if (parts[i].placements.empty())
            for (const Vec3 position : parts[i].mesh.positions) sets.join(i, owners.visit(position, i, true));
    for (std::uint32_t i = 0; i < parts.size(); ++i)
        for (const Mat4& placement : parts[i].placements)
            for (const Vec3 position : parts[i].mesh.positions)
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

float coarsest_step(const PartMesh& mesh, const Aabb& bounds) {
    return std::min(max_component(extent(bounds)) / steps_across_mesh, smallest_piece(mesh) / steps_across_piece);
}

AttributeBits exact_attributes(const PartMesh& mesh) {
    Aabb box;
    for (const Vec2 uv : mesh.uvs) box = merge(box, Vec3{uv.x, uv.y, 0});
    return max_component(extent(box)) > widest_quantised_uvs ? bit_of(Attribute::uvs) : 0;
}

Status choose_quantisation(Baking& baking) {
    if (!baking.options.quantise) return {};
    std::vector<Part>& parts = baking.parts;
    std::vector<StepRange> ranges(parts.size());
    DRFT_TRY(baking.for_each("quantising", parts.size(), [&](std::size_t i) {
        ranges[i] = steps_for(parts[i]);
        parts[i].quantisation.raw_attributes = exact_attributes(parts[i].mesh);
        return Status();
    }));
    StepRange whole;
    for (const StepRange& range : ranges) whole.narrow(range);
    if (!whole.is_empty()) {
        for (Part& part : parts) part.quantisation.lattice_step = whole.finest;
        return {};
    }

    DisjointSets sets = join_touching(parts, whole.finest);
    for (std::uint32_t i = 0; i < parts.size(); ++i) ranges[sets.find(i)].narrow(ranges[i]);
    for (std::uint32_t i = 0; i < parts.size(); ++i) {
        const StepRange& range = ranges[sets.find(i)];
        if (range.is_empty())
            parts[i].quantisation.raw_positions = true;
        else
            parts[i].quantisation.lattice_step = whole.finest <= range.coarsest ? whole.finest : range.finest;
    }
    return {};
}

} // namespace drft::bake_detail
