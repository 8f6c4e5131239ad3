// Triangle collision. An edge is active only if it is open or convex, which a region cannot tell at its border. So each
// region's edges are classified together with the nearby triangles and instances of its neighbours.

#include "bake/collision/collision_mesh.hpp"

#include <drft/collide/triangle_mesh.hpp>

#include "bake/mesh/operations.hpp"
#include "bake/mesh/source_triangles.hpp"
#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace drft::bake_detail {
namespace {

constexpr std::uint16_t no_material = UINT16_MAX;

struct SidedTriangles {
    void add(const TriangleBins::Found& found) {
        corners.insert(corners.end(), found.corners.begin(), found.corners.end());
        two_sided.push_back(found.two_sided ? 1 : 0);
    }

    std::vector<Vec3> corners;
    std::vector<std::uint8_t> two_sided;
};

/// As in TriangleMeshOptions; empty where the mesh can find its own.
struct EdgeFlags {
    std::vector<std::uint8_t> front, back;
};

/// Metres. Classifying looks some tenths of a millimetre past an edge, or a few roundings.
double seam_margin(const Aabb& bounds) {
    return 2e-3 + 0x1p-19 * max_component(max(abs(bounds.min), abs(bounds.max)));
}

/// The triangles of other regions that may carry the surface on past an edge of these.
SidedTriangles find_neighbours(const TriangleBins& bins, const Cell& cell, const TriangleBins::Bin& own,
                               std::span<const Vec3> corners, double size) {
    const double margin = seam_margin(own.bounds);
    SidedTriangles found;
    std::set<std::pair<const TriangleBins::Bin*, std::uint32_t>> seen;
    const auto search = [&](const DAabb& box) {
        bins.visit(grown(box, margin), [&](const TriangleBins::Found& other) {
            if (&other.bin == &own || (cell.tier != 0 && !seen.emplace(&other.bin, other.index).second)) return;
            found.add(other);
        });
    };
    if (cell.tier == 0) search(to_double(own.bounds));
    // Whole regions may stand on a large triangle, so only what lies along its edges is taken.
    for (std::size_t i = 0; cell.tier > 0 && i < corners.size(); ++i) {
        const DVec3 from = to_double(corners[i]), edge = to_double(corners[i % 3 == 2 ? i - 2 : i + 1]) - from;
        const int steps = static_cast<int>(std::min(8 * length(edge) / size, 4096.0)) + 1;
        for (int step = 0; step < steps; ++step) {
            const DVec3 a = from + edge * (step / double(steps)), b = from + edge * ((step + 1) / double(steps));
            search({min(a, b), max(a, b)});
        }
    }
    return found;
}

/// Of a mesh's first so many triangles.
EdgeFlags edge_flags_of(const TriangleMesh& mesh, std::size_t count) {
    EdgeFlags flags;
    for (std::uint32_t i = 0; i < count; ++i) {
        const Triangle triangle = mesh.triangle(i);
        flags.front.push_back(triangle.convex_edges);
        flags.back.push_back(triangle.back_convex_edges);
    }
    return flags;
}

Result<EdgeFlags> classify_among(std::span<const Vec3> own, std::span<const std::uint8_t> two_sided,
                                 SidedTriangles all) {
    if (all.corners.empty()) return EdgeFlags();
    all.corners.insert(all.corners.begin(), own.begin(), own.end());
    all.two_sided.insert(all.two_sided.begin(), two_sided.begin(), two_sided.end());
    DRFT_TRY_ASSIGN(const TriangleMesh whole,
                    TriangleMesh::build(all.corners, position_remap(all.corners), {.two_sided = all.two_sided}));
    return edge_flags_of(whole, two_sided.size());
}

/// The number that a submesh's triangles carry; it is given -1 for those that are not drawn.
using MaterialNumbers = FunctionRef<std::uint16_t(std::int32_t submesh)>;

/// What a plain mesh is built from.
struct MergedTriangles {
    /// Of the triangles that were added since the last call.
    void label(std::uint16_t material, bool is_two_sided) {
        materials.resize(soup.indices.size() / 3, material);
        two_sided.resize(materials.size(), is_two_sided ? 1 : 0);
    }
    Result<TriangleMesh> build(const EdgeFlags& edges = {}) const {
        return TriangleMesh::build(soup.positions, soup.indices,
                                   {.materials = materials,
                                    .convex_edges = edges.front,
                                    .two_sided = two_sided,
                                    .back_convex_edges = edges.back});
    }

    TriangleSoup soup;
    std::vector<std::uint16_t> materials;
    std::vector<std::uint8_t> two_sided;
};

using Prototypes = std::vector<std::shared_ptr<const TriangleMesh>>;

Result<Prototypes> build_prototypes(BakeContext& context, const MeshLayout& layout, const CollisionPlan& plan,
                                    MaterialNumbers material_of) {
    Prototypes prototypes(plan.prototypes.size());
    if (prototypes.empty()) return prototypes;
    DRFT_TRY(context.for_each("collision", prototypes.size(), [&](std::size_t i) -> Status {
        const DMat4 scale = compose<double>({}, {}, DVec3{1, 1, 1} * plan.prototypes[i].scale);
        MergedTriangles merged;
        for (const PrimitiveInstance& instance : plan.prototypes[i].primitives) {
            const ScenePrimitive& primitive = layout.primitive(instance.node, instance.primitive);
            DRFT_TRY(merged.soup.add(context, {primitive.positions, primitive.indices}, scale, "the collision"));
            merged.label(material_of(instance.submesh), instance.two_sided);
        }
        Result<TriangleMesh> built = merged.build();
        if (!built) return built.error().within("the collision of a repeated mesh");
        prototypes[i] = std::make_shared<const TriangleMesh>(std::move(*built));
        return {};
    }));
    return prototypes;
}

/// Gathers the arguments of `TriangleMesh::place`. Instances go in before neighbours.
class Placer {
public:
    /// It borrows the mesh, which is the instance's prototype whatever that says.
    void add(const TriangleMesh& mesh, MeshInstance instance, bool is_neighbor = false,
             std::uint32_t shared_number = InstanceOptions::not_shared) {
        const auto [place, is_new] = places_.emplace(&mesh, static_cast<std::uint32_t>(meshes_.size()));
        if (is_new) {
            meshes_.push_back(&mesh);
            shared_numbers_.push_back(shared_number);
        }
        instance.prototype = place->second;
        (is_neighbor ? neighbors_ : instances_).push_back(instance);
    }

    Result<TriangleMesh> place(Tasks& tasks) const {
        return TriangleMesh::place(meshes_, instances_,
                                   {.shared_numbers = shared_numbers_, .neighbors = neighbors_, .tasks = &tasks});
    }

private:
    std::map<const TriangleMesh*, std::uint32_t> places_;
    std::vector<const TriangleMesh*> meshes_;
    std::vector<std::uint32_t> shared_numbers_;
    std::vector<MeshInstance> instances_, neighbors_;
};

/// Cuts the collision into regions. A copy goes whole to the cell of its bounds, as a prop does.
class RegionCutter {
public:
    RegionCutter(BakeContext& context, const CollisionPlan& plan, RegionGrid& grid)
        : context_(context), plan_(plan), grid_(grid),
          bins_(grid.region_size, format_detail::Directory::max_regions, larger_regions_advice) {}

    Result<CollisionMesh> run(const MeshLayout& layout) {
        const auto material_of = [&](std::int32_t submesh) {
            return submesh < 0 ? no_material : number_of(layout.submeshes[to_index(submesh)].material);
        };
        DRFT_TRY(fill_bins(
            context_, layout, [&](const PrimitiveInstance& instance) { return plan_.merges(layout, instance); },
            bins_));
        DRFT_TRY_ASSIGN(prototypes_, build_prototypes(context_, layout, plan_, material_of));
        DRFT_TRY(bin_copies());

        CollisionMesh collision = {plan_.merged_triangles + plan_.placed_triangles, share_prototypes(), {}};
        for (const auto& [cell, bin] : bins_.bins) copies_in_[cell];
        std::vector<std::pair<Cell, RegionCollision*>> cells;
        cells.reserve(copies_in_.size());
        for (const auto& [cell, copies] : copies_in_) cells.emplace_back(cell, &collision.regions[cell]);
        DRFT_TRY(context_.for_each("collision", cells.size(), [&](std::size_t i) -> Status {
            const Status built = build_region(cells[i].first, *cells[i].second);
            return built ? built : built.error().within("a region's collision");
        }));
        return collision;
    }

private:
    static std::uint16_t number_of(std::uint32_t material) {
        return static_cast<std::uint16_t>(std::min<std::uint32_t>(material, no_material));
    }

    Status bin_copies() {
        for (const MeshInstance& copy : plan_.copies) {
            const DAabb box = transform_bounds(copy.matrix, to_double(prototypes_[copy.prototype]->bounds()));
            if (max_component(max(abs(box.min), abs(box.max))) > TriangleMesh::max_coordinate)
                return Error(ErrorCode::malformed, "a copy of a mesh lies beyond the collision's limit of 1e12 m");
            const Aabb bounds = {to_float(box.min), to_float(box.max)};
            copies_in_[cell_of(bounds, grid_.region_size)].push_back(static_cast<std::uint32_t>(copy_bounds_.size()));
            copy_bounds_.push_back(bounds);
        }
        if (copies_in_.size() > format_detail::Directory::max_regions)
            return Error(ErrorCode::limit_exceeded, "there would be more than 65536 regions: %s",
                         larger_regions_advice);
        DRFT_TRY_ASSIGN(copy_index_, ColliderSet::create());
        DRFT_TRY(copy_index_->add(copy_bounds_));
        return {};
    }

    /// One that only a single region places is stored in that region's chunk.
    BakedChunks share_prototypes() {
        std::vector<std::set<Cell>> users(prototypes_.size());
        for (const auto& [cell, copies] : copies_in_)
            for (const std::uint32_t copy : copies) users[plan_.copies[copy].prototype].insert(cell);
        BakedChunks chunks;
        for (std::size_t i = 0; i < prototypes_.size(); ++i) {
            ordinals_.push_back(users[i].size() > 1 ? static_cast<std::uint32_t>(chunks.size())
                                                    : InstanceOptions::not_shared);
            if (users[i].size() > 1)
                chunks.push_back({format_detail::collision_prototype_code,
                                  {prototypes_[i]->bytes(), prototypes_[i]},
                                  ChunkPlace::before_meshes,
                                  format_detail::collision_mesh_alignment});
        }
        return chunks;
    }

    /// Its edges are classified against the merged triangles of other regions.
    Result<TriangleMesh> merge_bin(const Cell& cell, const TriangleBins::Bin& bin, MergedTriangles& merged) const {
        MeshData mesh;
        mesh.positions = bins_.corners_of(bin);
        for (const TriangleBins::Run& run : bin.runs) {
            const TriangleBins::Source& source = bins_.sources[run.source];
            merged.materials.insert(merged.materials.end(), run.count, number_of(source.tag));
            merged.two_sided.insert(merged.two_sided.end(), run.count, source.two_sided ? 1 : 0);
        }
        DRFT_TRY_ASSIGN(const EdgeFlags edges,
                        classify_among(mesh.positions, merged.two_sided,
                                       find_neighbours(bins_, cell, bin, mesh.positions, grid_.region_size)));
        merged.soup = welded(std::move(mesh));
        return merged.build(edges);
    }

    /// Of a mesh that has only positions, three for each triangle.
    static TriangleSoup welded(MeshData corners) {
        corners.indices = position_remap(corners.positions);
        corners.compact();
        return {std::move(corners.positions), std::move(corners.indices)};
    }

    /// Those that touch the box, but for `own`, which ascend.
    std::vector<std::uint32_t> copies_near(const Aabb& box, std::span<const std::uint32_t> own) const {
        std::vector<std::uint32_t> near;
        copy_index_->query(grown(to_double(box), seam_margin(box)), [&](std::uint32_t slot) {
            if (const std::uint32_t copy = copy_index_->info(slot).position; !std::ranges::binary_search(own, copy))
                near.push_back(copy);
        });
        std::ranges::sort(near);
        return near;
    }

    /// The merged triangles of other regions that touch the box, if there are any.
    Result<std::optional<TriangleMesh>> merge_near(const Aabb& box, const TriangleBins::Bin* own) const {
        SidedTriangles near;
        if (!is_empty(box))
            bins_.visit(grown(to_double(box), seam_margin(box)), [&](const TriangleBins::Found& other) {
                if (&other.bin != own) near.add(other);
            });
        if (near.corners.empty()) return std::optional<TriangleMesh>();
        std::vector<std::uint32_t> indices(near.corners.size());
        std::iota(indices.begin(), indices.end(), 0U);
        DRFT_TRY_ASSIGN(
            std::optional<TriangleMesh> mesh,
            TriangleMesh::build(near.corners, indices, {.classify_edges = false, .two_sided = near.two_sided}));
        return mesh;
    }

    /// The region's merged triangles and its copies, with their seams against all that is round them.
    Result<TriangleMesh> build_mesh(const Cell& cell, MergedTriangles& merged) const {
        const auto found = bins_.bins.find(cell);
        const TriangleBins::Bin* const bin = found != bins_.bins.end() ? &found->second : nullptr;
        std::optional<TriangleMesh> plain;
        if (bin != nullptr) {
            DRFT_TRY_ASSIGN(plain, merge_bin(cell, *bin, merged));
        }
        const std::span<const std::uint32_t> own = copies_in_.at(cell);
        Aabb round_copies;
        for (const std::uint32_t copy : own) round_copies = merge(round_copies, copy_bounds_[copy]);
        const std::vector<std::uint32_t> near = copies_near(merge(round_copies, plain ? plain->bounds() : Aabb()), own);
        if (plain && own.empty() && near.empty()) return std::move(*plain);

        Placer placer;
        const auto add_copies = [&](std::span<const std::uint32_t> copies, bool are_neighbors) {
            for (const std::uint32_t index : copies) {
                const MeshInstance& copy = plan_.copies[index];
                placer.add(*prototypes_[copy.prototype], copy, are_neighbors, ordinals_[copy.prototype]);
            }
        };
        if (plain) placer.add(*plain, {});
        add_copies(own, false);
        add_copies(near, true);
        DRFT_TRY_ASSIGN(const std::optional<TriangleMesh> foreign, merge_near(round_copies, bin));
        if (foreign) placer.add(*foreign, {}, true);
        DRFT_TRY_ASSIGN(TriangleMesh placed, placer.place(context_.tasks()));
        if (own.empty()) return merged.build(edge_flags_of(placed, placed.triangle_count()));
        return placed;
    }

    Status build_region(const Cell& cell, RegionCollision& region) const {
        MergedTriangles merged;
        DRFT_TRY_ASSIGN(const TriangleMesh mesh, build_mesh(cell, merged));
        region.bounds = mesh.bounds();
        DRFT_TRY_ASSIGN(region.tree, grid_.spill.keep(mesh.bytes()));
        std::set<std::uint32_t> shared;
        for (const std::uint32_t copy : copies_in_.at(cell)) shared.insert(ordinals_[plan_.copies[copy].prototype]);
        shared.erase(InstanceOptions::not_shared);
        region.prototypes.assign(shared.begin(), shared.end());
        if (grid_.native_only) return {};

        // REGN has no instances for its collision, so DriftEngine gets every copy's triangles.
        if (mesh.instance_count() != 0) {
            DRFT_TRY(context_.charge(mesh.triangle_count(), 8, "the copies of a mesh's triangles"));
            MeshData all;
            for (std::uint32_t i = 0; i < mesh.triangle_count(); ++i) {
                const Triangle triangle = mesh.triangle(i);
                all.positions.insert(all.positions.end(), triangle.corners, triangle.corners + 3);
            }
            merged.soup = welded(std::move(all));
        }
        DRFT_TRY_ASSIGN(const Bytes positions, grid_.spill.keep(std::as_bytes(std::span(merged.soup.positions))));
        DRFT_TRY_ASSIGN(const Bytes indices, grid_.spill.keep(std::as_bytes(std::span(merged.soup.indices))));
        region.positions = format_detail::view_as<Vec3>(positions);
        region.indices = format_detail::view_as<std::uint32_t>(indices);
        return {};
    }

    BakeContext& context_;
    const CollisionPlan& plan_;
    RegionGrid& grid_;
    TriangleBins bins_;
    Prototypes prototypes_;
    std::vector<std::uint32_t> ordinals_; ///< Of each prototype's xPRO, if it is shared.
    std::vector<Aabb> copy_bounds_;
    std::optional<ColliderSet> copy_index_; ///< Position n is the bounds of copy n.
    std::map<Cell, std::vector<std::uint32_t>> copies_in_;
};

Result<TriangleMesh> build_whole_mesh(BakeContext& context, const MeshLayout& layout, const CollisionPlan& plan) {
    // A triangle's material is its MATL ordinal or, past what 16 bits hold, the first that is alike.
    std::vector<std::uint16_t> first_with_material(layout.material_uses.size(), no_material);
    for (std::size_t i = std::min<std::size_t>(layout.submeshes.size(), no_material); i-- > 0;)
        first_with_material[layout.submeshes[i].material] = static_cast<std::uint16_t>(i);
    const auto material_of = [&](std::int32_t submesh) {
        if (submesh < 0) return no_material;
        return submesh < no_material ? static_cast<std::uint16_t>(submesh)
                                     : first_with_material[layout.submeshes[to_index(submesh)].material];
    };

    MergedTriangles merged;
    for (const PrimitiveInstance& instance : layout.instances) {
        if (!plan.merges(layout, instance)) continue;
        DRFT_TRY(add_to_soup(context, layout, instance, "the collision", merged.soup));
        merged.label(material_of(instance.submesh), instance.two_sided);
    }
    if (plan.copies.empty()) return merged.build();

    Placer placer;
    std::optional<TriangleMesh> plain;
    if (plan.merged_triangles != 0) {
        DRFT_TRY_ASSIGN(plain, merged.build());
        placer.add(*plain, {});
    }
    DRFT_TRY_ASSIGN(const Prototypes prototypes, build_prototypes(context, layout, plan, material_of));
    for (const MeshInstance& copy : plan.copies) placer.add(*prototypes[copy.prototype], copy);
    return placer.place(context.tasks());
}

} // namespace

Result<CollisionMesh> bake_collision_mesh(BakeContext& context, const MeshLayout& layout, const CollisionPlan& plan,
                                          RegionGrid* grid) {
    if (grid != nullptr) return RegionCutter(context, plan, *grid).run(layout);
    CollisionMesh collision;
    collision.triangle_count = plan.merged_triangles + plan.placed_triangles;
    if (collision.triangle_count == 0) return collision;
    Result<TriangleMesh> built = build_whole_mesh(context, layout, plan);
    if (!built) return built.error().within("the collision mesh");
    const auto mesh = std::make_shared<const TriangleMesh>(std::move(*built));
    collision.chunks.push_back({format_detail::collision_mesh_code,
                                {mesh->bytes(), mesh},
                                ChunkPlace::end,
                                format_detail::collision_mesh_alignment});
    return collision;
}

} // namespace drft::bake_detail
