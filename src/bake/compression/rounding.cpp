// Rounds positions as coarsely as their detail allows. All start on one lattice, whose step is a power of two within
// 1 mm and 1/8192 of the model. A coordinate is given a finer one for the sake of a small component, a decal, a copy
// that it touches, or a triangle whose area would change, as a vector, by over a quarter. The finer step belongs to the
// coordinate and not to the vertex, so all that shared a point, or a plane along the axes, still does.

#include "bake/compression/rounding.hpp"

#include "bake/compression/lattice.hpp"
#include "bake/mesh/operations.hpp"
#include "bake/mesh/quantisation.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <unordered_map>

namespace drft::bake_detail {
namespace {

constexpr double steps_across_model = 8192, least_steps_across_component = 64;
/// Of a triangle's area. Where its normal will be taken from the rounded corners, it may tilt by 3.6 degrees.
constexpr double most_area_change = 1.0 / 4, most_area_change_for_normal = 1.0 / 16;
/// Searching a forest's every leaf for what it touches would cost more than the bake. Past this a prototype stays
/// exact.
constexpr std::size_t most_placed_points = std::size_t{1} << 22;
constexpr std::int32_t exact_exponent = format_detail::least_exponent;

/// The submeshes that share coordinates: all that are not instanced, which come first, or those with equal placements.
struct Space {
    std::vector<Submesh*> submeshes = {};
    double stretch = 1;
    std::int32_t exponent = 0;

    std::span<const Mat4> placements() const { return submeshes[0]->placements; }
};

using Refinement = std::pair<std::uint64_t, std::int32_t>;
using Refinements = std::vector<Refinement>;

class Rounder {
public:
    Rounder(std::vector<Submesh>& submeshes, std::int32_t exponent) : submeshes_(submeshes), spaces_(1) {
        std::map<std::string_view, std::uint32_t> by_placements = {{{}, 0}};
        for (Submesh& submesh : submeshes) {
            const std::string_view placements = import_detail::as_text(std::as_bytes(std::span(submesh.placements)));
            space_of_.push_back(
                by_placements.emplace(placements, static_cast<std::uint32_t>(spaces_.size())).first->second);
            if (space_of_.back() == spaces_.size()) spaces_.emplace_back();
            spaces_[space_of_.back()].submeshes.push_back(&submesh);
        }
        for (Space& space : spaces_) {
            // A turn stretches by a rounding over 1, which is not worth another bit.
            for (const Mat4& placement : &space != spaces_.data() ? space.placements() : std::span<const Mat4>())
                space.stretch = std::max(space.stretch, 0.999 * largest_stretch(to_double(placement)));
            space.exponent = exponent_below(format_detail::power_of_two(exponent) / space.stretch);
        }
    }

    Status run(BakeContext& context, const Aabb& bounds) {
        pin_contacts(bounds);
        const std::vector<float> layer_steps =
            coarsest_steps_for_layers(submeshes_, format_detail::power_of_two(spaces_[0].exponent));
        std::vector<Refinements> wanted(submeshes_.size());
        for (bool is_first = true, has_changed = true; std::exchange(has_changed, false); is_first = false) {
            DRFT_TRY(context.for_each("rounding", submeshes_.size(), [&](std::size_t i) {
                wanted[i] = is_first ? refine_components(i, layer_steps[i]) : refine_triangles(i);
                return Status();
            }));
            has_changed = is_first;
            for (const Refinements& list : wanted)
                for (const Refinement& refinement : list) has_changed |= refine(refinement);
        }
        return context.for_each("rounding", submeshes_.size(), [&](std::size_t i) {
            Submesh& submesh = submeshes_[i];
            submesh.mesh.positions = rounded_positions(i);
            submesh.bounds = submesh.mesh.bounds();
            return Status();
        });
    }

private:
    /// Coordinates within about 1/256 of a step count as one, since transforms leave them a few roundings apart.
    std::uint64_t key_of(std::uint32_t space, std::size_t axis, double coordinate) const {
        const double cell = std::floor(256 * coordinate / format_detail::power_of_two(spaces_[space].exponent) + 0.37);
        return mix_bits(mix_bits(std::bit_cast<std::uint64_t>(cell)) + 3 * std::uint64_t{space} + axis);
    }
    std::int32_t exponent_of(std::uint32_t space, std::size_t axis, float coordinate) const {
        const auto found = finer_.find(key_of(space, axis, coordinate));
        return std::min(spaces_[space].exponent, found != finer_.end() ? found->second : INT32_MAX);
    }
    /// True if that is finer than it was.
    bool refine(const Refinement& wanted) {
        std::int32_t& exponent = finer_.emplace(wanted.first, INT32_MAX).first->second;
        return wanted.second < std::exchange(exponent, std::min(exponent, wanted.second));
    }
    void add_point(Refinements& list, std::uint32_t space, Vec3 point, std::int32_t exponent) const {
        for (std::size_t axis = 0; axis < 3; ++axis) list.emplace_back(key_of(space, axis, point[axis]), exponent);
    }

    std::vector<Vec3> rounded_positions(std::size_t submesh) const {
        std::vector<Vec3> positions = submeshes_[submesh].mesh.positions;
        for (Vec3& point : positions)
            for (std::size_t axis = 0; axis < 3; ++axis)
                point[axis] = round_to_lattice(point[axis], exponent_of(space_of_[submesh], axis, point[axis]));
        return positions;
    }

    Refinements refine_components(std::size_t submesh, float layer_step) const {
        const MeshData& mesh = submeshes_[submesh].mesh;
        const Space& space = spaces_[space_of_[submesh]];
        const std::vector<std::uint32_t> points = position_remap(mesh.positions);
        import_detail::DisjointSets components = mesh.components();
        for (std::uint32_t vertex = 0; vertex < points.size(); ++vertex) components.join(vertex, points[vertex]);
        std::vector<Aabb> boxes(points.size());
        for (std::uint32_t vertex = 0; vertex < points.size(); ++vertex) {
            Aabb& box = boxes[components.find(vertex)];
            box = merge(box, mesh.positions[vertex]);
        }
        Refinements list;
        for (std::uint32_t vertex = 0; vertex < points.size(); ++vertex) {
            const double size = max_component(extent(boxes[components.find(vertex)]));
            const std::int32_t exponent =
                exponent_below(std::min(size / least_steps_across_component, layer_step / space.stretch));
            if (exponent < space.exponent && points[vertex] == vertex)
                add_point(list, space_of_[submesh], mesh.positions[vertex], exponent);
        }
        return list;
    }

    Refinements refine_triangles(std::size_t submesh) const {
        const MeshData& mesh = submeshes_[submesh].mesh;
        const std::uint32_t space = space_of_[submesh];
        const std::vector<Vec3> rounded = rounded_positions(submesh);
        const double most = mesh.normals.empty() ? most_area_change_for_normal : most_area_change;
        const auto area_of = [](Vec3 a, Vec3 b, Vec3 c) {
            return cross(to_double(b) - to_double(a), to_double(c) - to_double(a));
        };
        Refinements list;
        for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
            const std::uint32_t* const at = &mesh.indices[i];
            const Vec3 a = mesh.positions[at[0]], b = mesh.positions[at[1]], c = mesh.positions[at[2]];
            const DVec3 area = area_of(a, b, c);
            const auto keeps_shape = [&](DVec3 other) {
                return dot(other - area, other - area) <= most * most * dot(area, area);
            };
            if (area == DVec3{} || keeps_shape(area_of(rounded[at[0]], rounded[at[1]], rounded[at[2]]))) continue;
            // The coarsest step that would do for all nine coordinates, and that changes at least one of them.
            std::int32_t exponent = exact_exponent;
            for (const Vec3 corner : {a, b, c})
                for (std::size_t axis = 0; axis < 3; ++axis)
                    exponent = std::max(exponent, exponent_of(space, axis, corner[axis]) - 1);
            const auto on_lattice = [&](Vec3 p) {
                return Vec3{round_to_lattice(p.x, exponent), round_to_lattice(p.y, exponent),
                            round_to_lattice(p.z, exponent)};
            };
            while (exponent > exact_exponent && !keeps_shape(area_of(on_lattice(a), on_lattice(b), on_lattice(c))))
                --exponent;
            for (const Vec3 corner : {a, b, c}) add_point(list, space, corner, exponent);
        }
        return list;
    }

    /// A copy's lattice is not the world's, so where it meets anything else, both sides stay exact.
    void pin_contacts(const Aabb& bounds) {
        std::vector<std::uint32_t> searched;
        for (std::uint32_t space = 1, budget = most_placed_points; space < spaces_.size(); ++space) {
            std::size_t count = 0;
            for (const Submesh* submesh : spaces_[space].submeshes)
                count += submesh->mesh.vertex_count() * submesh->placements.size();
            pin_sides(space);
            if (count > budget) spaces_[space].exponent = exact_exponent;
            if (count > budget) continue;
            budget -= static_cast<std::uint32_t>(count);
            searched.push_back(space);
        }
        if (searched.empty()) return;
        searched.push_back(0);

        const double slack = 0x1p-21 * max_component(max(abs(bounds.min), abs(bounds.max))), cell = 32 * slack;
        const auto for_each_point = [&](auto visit) {
            std::uint32_t first_owner = 0;
            for (const std::uint32_t space : searched) {
                for (const Submesh* submesh : spaces_[space].submeshes)
                    for (std::uint32_t owner = first_owner; const Mat4& placement : submesh->instance_transforms()) {
                        for (const Vec3 point : submesh->mesh.positions)
                            visit(space, owner, point, transform_point(to_double(placement), to_double(point)));
                        ++owner;
                    }
                if (space != 0) first_owner += static_cast<std::uint32_t>(spaces_[space].placements().size());
            }
        };
        const auto cell_of = [&](DVec3 point) {
            std::uint64_t hash = 0;
            for (std::size_t axis = 0; axis < 3; ++axis)
                hash = mix_bits(hash + std::bit_cast<std::uint64_t>(std::floor(point[axis] / cell + 0.37)));
            return hash;
        };
        // Each cell that a copy's point reaches, with its one owner, or `several`.
        constexpr std::uint32_t several = UINT32_MAX;
        std::unordered_map<std::uint64_t, std::uint32_t> owners;
        for_each_point([&](std::uint32_t space, std::uint32_t owner, Vec3, DVec3 placed) {
            const DAabb box = grown(DAabb{placed, placed}, slack);
            for (unsigned corner = 0, count = cell_of(box.min) == cell_of(box.max) ? 1 : 8; corner < count; ++corner) {
                const std::uint64_t key = cell_of(corner_of(box, corner));
                const auto found = space != 0 ? owners.emplace(key, owner).first : owners.find(key);
                if (found != owners.end() && found->second != owner) found->second = several;
            }
        });
        for_each_point([&](std::uint32_t space, std::uint32_t, Vec3 point, DVec3 placed) {
            const auto found = owners.find(cell_of(placed));
            for (std::size_t axis = 0; axis < 3 && found != owners.end() && found->second == several; ++axis)
                refine({key_of(space, axis, point[axis]), exact_exponent});
        });
    }

    /// Tiles may meet along the sides of their boxes with no point in common.
    void pin_sides(std::uint32_t space) {
        Aabb box;
        for (const Submesh* submesh : spaces_[space].submeshes) box = merge(box, submesh->bounds);
        const auto pin = [&](std::uint32_t where, const Aabb& sides) {
            for (const Vec3 corner : {sides.min, sides.max})
                for (std::size_t axis = 0; axis < 3; ++axis)
                    refine({key_of(where, axis, corner[axis]), exact_exponent});
        };
        pin(space, box);
        for (const Mat4& placement : spaces_[space].placements()) pin(0, transform_bounds(placement, box));
    }

    std::vector<Submesh>& submeshes_;
    std::vector<Space> spaces_;
    std::vector<std::uint32_t> space_of_;
    std::unordered_map<std::uint64_t, std::int32_t> finer_; ///< Exponents, by `key_of`.
};

void drop_unused_attributes(BakeContext& context, MeshData& mesh, const BakedMaterial& material) {
    if (material.normal_map < 0 && !material.tangent_uvs) mesh.tangents = {};
    if (mesh.uvs.empty() || material.textured) return;
    mesh.second_uvs = {};
    mesh.uvs = {};
    context.note(SceneNoteKind::choice, "compressing leaves out the UVs of a mesh that has no texture");
}

void round_morphs(std::vector<Submesh>& submeshes, std::int32_t exponent) {
    for (const Submesh& submesh : submeshes)
        if (!submesh.mesh.morph_deltas.empty())
            exponent = std::min(exponent, exponent_below(max_component(extent(submesh.bounds)) / steps_across_model));
    for (Submesh& submesh : submeshes)
        for (Vec3& delta : submesh.mesh.morph_deltas)
            for (std::size_t axis = 0; axis < 3; ++axis) delta[axis] = round_to_lattice(delta[axis], exponent);
}

} // namespace

float Rounding::reach() const {
    return is_exact ? 0 : format_detail::power_of_two(exponent);
}

Result<std::optional<Rounding>> round_for_compression(BakeContext& context, OptimisedMeshes& meshes,
                                                      const MaterialSet& materials, const BakeOptions& options,
                                                      double metres_per_unit) {
    if (!options.compress) return std::optional<Rounding>();
    Aabb bounds;
    for (const Submesh& submesh : meshes.submeshes) bounds = merge(bounds, submesh.world_bounds());
    Rounding rounding = {.is_exact = !options.quantise, .millimetre_exponent = exponent_below(1e-3 / metres_per_unit)};
    rounding.model_size = is_empty(bounds) ? 0 : max_component(extent(bounds));
    rounding.exponent =
        std::min(rounding.millimetre_exponent, exponent_below(rounding.model_size / steps_across_model));
    if (!options.quantise || meshes.submeshes.empty()) return std::optional(rounding);

    for (Submesh& submesh : meshes.submeshes)
        drop_unused_attributes(context, submesh.mesh, materials[submesh.material]);
    DRFT_TRY(Rounder(meshes.submeshes, rounding.exponent).run(context, bounds));
    round_morphs(meshes.submeshes, rounding.exponent);
    return std::optional(rounding);
}

} // namespace drft::bake_detail
