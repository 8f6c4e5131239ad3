// Decides which region each triangle, placement and occluder belongs to.

#include "bake/regions/levels.hpp"
#include "bake/regions/occluders.hpp"
#include "bake/soup.hpp"
#include "base/internal/try.hpp"
#include "format/internal/directory.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

/// The least that a triangle takes in a tree, in REGN's copy of it, and at the finest level.
constexpr double tree_bytes = 23, copy_bytes = 17, drawn_bytes = 10;

bool is_opaque(const Look& look) {
    return !look.material.blend && look.material.cutout == 0 && look.material.transmission == 0;
}

class Cutter {
public:
    Cutter(Baking& baking, std::vector<Part> parts)
        : baking_(baking), regions_(*baking.regions), size_(baking.options.region_size),
          least_occluder_(std::min(1.0, size_ / 128)), parts_(std::move(parts)),
          bins_(size_, format_detail::Directory::max_regions, larger_regions_advice) {}

    Status run() {
        DRFT_TRY(sort_triangles());
        for (std::uint32_t i = 0; i < regions_.props.size(); ++i) place_prop(i);
        if (regions_.drafts.size() > format_detail::Directory::max_regions)
            return Error(ErrorCode::limit_exceeded, "there would be more than 65536 regions: %s",
                         larger_regions_advice);
        choose_lattice();
        DRFT_TRY(find_far_tints(baking_));
        DRFT_TRY(baking_.for_each("props", regions_.props.size(),
                                  [&](std::size_t i) { return reduce_prop(baking_, regions_.props[i]); }));
        std::vector<std::pair<const Cell, RegionDraft>*> drafts;
        drafts.reserve(regions_.drafts.size());
        for (auto& entry : regions_.drafts) drafts.push_back(&entry);
        return baking_.for_each("levels", drafts.size(), [&](std::size_t i) {
            return make_levels(baking_, gather(drafts[i]->first), drafts[i]->second);
        });
    }

private:
    /// Something small stays whole in one region, however many meshes it is made of.
    Status sort_triangles() {
        baking_.begin("cutting");
        std::vector<Vec3> positions;
        std::size_t vertex_count = 0;
        for (const Part& part : parts_) vertex_count += part.mesh.vertex_count();
        if (vertex_count > UINT32_MAX) return too_large_for_a_file(12.0 * static_cast<double>(vertex_count));
        positions.reserve(vertex_count);
        for (const Part& part : parts_) {
            first_vertices_.push_back(static_cast<std::uint32_t>(positions.size()));
            positions.insert(positions.end(), part.mesh.positions.begin(), part.mesh.positions.end());
        }
        std::vector<std::uint32_t> sites = first_at_position(positions);
        std::vector<Occluder> occluders = find_among_parts(positions, sites);
        const std::vector<Aabb> wholes = find_wholes(positions, sites);
        positions = {};

        stays_whole_.resize(vertex_count);
        for (std::size_t v = 0; v < vertex_count; ++v)
            stays_whole_[v] = std::max(extent(wholes[sites[v]]).x, extent(wholes[sites[v]]).z) <= size_ / 2;
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            const PartMesh& mesh = parts_[i].mesh;
            DRFT_TRY(bins_.add({{mesh.positions, mesh.indices}}, [&](std::uint32_t triangle) {
                const std::uint32_t vertex = first_vertices_[i] + mesh.indices[3 * std::size_t{triangle}];
                return stays_whole_[vertex] ? &wholes[sites[vertex]] : nullptr;
            }));
        }
        DRFT_TRY(bins_.index());
        for (const auto& [cell, bin] : bins_.bins) regions_.drafts[cell].drawn = bin.bounds;
        for (const Occluder& occluder : occluders) add_occluder(occluder);
        return {};
    }

    std::vector<Occluder> find_among_parts(std::span<const Vec3> positions,
                                           std::span<const std::uint32_t> sites) const {
        std::size_t count = 0;
        for (const Part& part : parts_) count += part.mesh.indices.size();
        std::vector<std::uint32_t> indices;
        indices.reserve(count);
        for (std::size_t i = 0; i < parts_.size(); ++i)
            if (is_opaque(baking_.looks[parts_[i].look]))
                for (const std::uint32_t index : parts_[i].mesh.indices)
                    indices.push_back(sites[first_vertices_[i] + index]);
        return find_occluders({positions, indices}, least_occluder_);
    }

    /// The bounds of each set of triangles that positions join. Each vertex's site becomes the number of its set.
    std::vector<Aabb> find_wholes(std::span<const Vec3> positions, std::span<std::uint32_t> sites) const {
        DisjointSets joined(positions.size());
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            const std::span<const std::uint32_t> indices = parts_[i].mesh.indices,
                                                 own = sites.subspan(first_vertices_[i]);
            for (std::size_t k = 0; k < indices.size(); k += 3)
                joined.join(own[indices[k]], own[indices[k + 1]], own[indices[k + 2]]);
        }
        std::vector<Aabb> wholes;
        for (std::uint32_t v = 0; v < sites.size(); ++v) {
            const std::uint32_t root = joined.find(sites[v]);
            sites[v] = root == v ? static_cast<std::uint32_t>(wholes.size()) : sites[root];
            if (root == v) wholes.emplace_back();
            wholes[sites[v]] = merge(wholes[sites[v]], positions[v]);
        }
        return wholes;
    }

    bool stands_on_ground(const Occluder& occluder) const {
        const DVec3 middle = centre(occluder.box),
                    foot = {middle.x, *occluder.open_floor - least_occluder_ / 4, middle.z};
        bool stands = false;
        bins_.visit({foot, middle}, [&](const TriangleBins::Bin&, std::uint32_t, const Triangle3& corners) {
            const auto turns_up = [&](std::size_t i) {
                return cross(to_double(corners[i]) - foot, to_double(corners[(i + 1) % 3]) - foot).y >= 0;
            };
            stands =
                stands || (turns_up(0) && turns_up(1) && turns_up(2) && bounds_of(corners).min.y < occluder.box.max.y);
        });
        return stands;
    }

    void add_occluder(const Occluder& occluder) {
        if (occluder.open_floor && !stands_on_ground(occluder)) return;
        const Aabb box = {to_float(occluder.box.min), to_float(occluder.box.max)};
        RegionDraft& region = regions_.drafts[cell_of(box, size_)];
        region.occluders.push_back(box);
        region.drawn = merge(region.drawn, box);
    }

    void place_prop(std::uint32_t number) {
        const Part& part = regions_.props[number].part;
        std::vector<Occluder> occluders;
        if (is_opaque(baking_.looks[part.look])) {
            const std::vector<std::uint32_t> sites = first_at_position(part.mesh.positions);
            std::vector<std::uint32_t> indices = part.mesh.indices;
            for (std::uint32_t& index : indices) index = sites[index];
            // A placement may be four times the size of the first.
            occluders = find_occluders({part.mesh.positions, indices}, least_occluder_ / 4);
        }
        for (const Mat4& placement : part.placements) {
            const Aabb bounds = transform_bounds(placement, part.bounds);
            RegionDraft& region = regions_.drafts[cell_of(bounds, size_)];
            region.props[number].push_back(placement);
            region.drawn = merge(region.drawn, bounds);
            for (const Occluder& occluder : occluders)
                if (const std::optional<Occluder> moved =
                        move_occluder(occluder, to_double(placement), least_occluder_))
                    add_occluder(*moved);
        }
    }

    /// Every region and level shares one, if it is fine enough for all. A placement would take a prop off it.
    void choose_lattice() {
        regions_.quantisation = {.raw_positions = true};
        if (!baking_.options.quantise || !regions_.props.empty()) return;
        float step = 0;
        for (const auto& [cell, bin] : bins_.bins) step = std::max(step, finest_step(bin.bounds));
        if (std::ranges::any_of(parts_, [&](const Part& part) { return coarsest_step(part.mesh, part.bounds) < step; }))
            return;
        regions_.quantisation = {.lattice_step = step};
        for (auto& [cell, region] : regions_.drafts) {
            region.drawn = grown(region.drawn, step);
            for (Aabb& box : region.occluders) box = grown(box, -step);
            std::erase_if(region.occluders, [](const Aabb& box) { return is_empty(box); });
        }
    }

    RegionSource gather(const Cell& cell) const {
        RegionSource source;
        const auto found = bins_.bins.find(cell);
        if (found == bins_.bins.end()) return source;
        const TriangleBins::Bin& bin = found->second;
        std::map<MeshKind, std::size_t> places;
        for (auto run = bin.runs.begin(); run != bin.runs.end();) {
            const std::uint32_t number = run->source;
            const Part& part = parts_[number];
            const auto [place, is_new] = places.emplace(MeshKind(part.look, part.mesh), places.size());
            if (is_new) {
                source.kinds.push_back(place->first);
                source.meshes.emplace_back();
                source.is_cut.emplace_back();
            }
            std::vector<std::uint32_t> corners;
            for (; run != bin.runs.end() && run->source == number; ++run)
                for (const std::size_t triangle : bin.triangles_of(*run)) {
                    for (std::size_t k = 0; k < 3; ++k) corners.push_back(part.mesh.indices[3 * triangle + k]);
                    source.is_cut[place->second].push_back(!stays_whole_[first_vertices_[number] + corners.back()]);
                }
            source.meshes[place->second].append(part.mesh.subset(std::move(corners)));
        }
        return source;
    }

    Baking& baking_;
    Regions& regions_;
    double size_, least_occluder_;
    std::vector<Part> parts_;
    std::vector<std::uint32_t> first_vertices_; ///< Of each part, among all of theirs.
    std::vector<bool> stays_whole_;             ///< For each of those.
    TriangleBins bins_;
};

} // namespace

Status begin_regions(Baking& baking) {
    const BakeOptions& options = baking.options;
    if (options.region_size == 0) return {};
    if (baking.parts.empty()) return Error(ErrorCode::unsupported, "it has no triangles to cut into regions");
    const auto triangles_of = [&](std::uint32_t node, std::uint32_t primitive) {
        return static_cast<double>(baking.primitive(node, primitive).indices.size()) / 3;
    };
    double bytes = 0;
    for (const Occurrence& occurrence : baking.occurrences)
        if (collides_as_triangles(baking, occurrence))
            bytes += triangles_of(occurrence.node, occurrence.primitive) *
                     (tree_bytes + (options.native_only ? 0 : copy_bytes));
    for (const Part& part : baking.parts)
        if (options.simplify_error == 0)
            bytes += triangles_of(part.node, part.primitive) * static_cast<double>(part.copies.size()) * drawn_bytes;
    if (bytes > UINT32_MAX) return too_large_for_a_file(bytes);
    baking.regions = std::make_shared<Regions>();
    return baking.regions->spill.open();
}

Status cut_regions(Baking& baking) {
    if (baking.regions == nullptr) return {};
    std::vector<Part> loose, fixed;
    for (Part& part : baking.parts) {
        if (!baking.is_cut(part))
            loose.push_back(std::move(part));
        else if (part.placements.empty())
            fixed.push_back(std::move(part));
        else
            baking.regions->props.push_back({std::move(part)});
    }
    baking.parts = std::move(loose);
    if (!baking.parts.empty() || !baking.scene.splats.empty())
        baking.note(SceneNoteKind::choice, "meshes that move, and splats, are in no region; paging shows the meshes at "
                                           "rest, and no splats");
    return Cutter(baking, std::move(fixed)).run();
}

} // namespace drft::bake_detail
