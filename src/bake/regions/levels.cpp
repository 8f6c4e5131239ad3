#include "bake/regions/levels.hpp"

#include "bake/payload.hpp"
#include "bake/similarity.hpp"
#include "format/internal/codecs.hpp"
#include "format/internal/quantised.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// A level is kept if it has at most this share of the triangles of the last that was.
constexpr double worthwhile_share = 0.7;
/// What a mesh takes in the table, in MATL and in the directory.
constexpr std::size_t mesh_overhead = 256;

Result<StoredMesh> store(Baking& baking, PartMesh mesh, std::uint32_t look_number, Quantisation quantisation) {
    const Look& look = baking.looks[look_number];
    complete_directions(mesh, look);
    // Blended triangles are drawn in the order that the artist gave them.
    if (!look.material.blend) DRFT_TRY(order_for_drawing(mesh, serial_tasks()));
    const Mesh arrays = view_of(mesh, look);
    if (arrays.size().decoded_bytes() > UINT32_MAX)
        return Error(ErrorCode::limit_exceeded, "one mesh of a region would take over 4 GiB: make the regions smaller");
    quantisation.raw_attributes = exact_attributes(mesh);
    DRFT_TRY_ASSIGN(const Array<std::byte> payload,
                    baking.options.quantise ? quantised_payload(arrays, quantisation)
                                            : make_payload([&](auto& out) { format_detail::write(out, arrays); }));
    Spill& spill = baking.regions->spill;
    DRFT_TRY_ASSIGN(const Bytes kept, spill.keep(payload));
    StoredMesh stored = {.look = look_number,
                         .decoded_bytes = static_cast<std::uint32_t>(arrays.size().decoded_bytes()),
                         .triangles = mesh.triangle_count(),
                         .vertices = mesh.vertex_count()};
    if (baking.options.quantise) {
        DRFT_TRY_ASSIGN(stored.mesh.quantised, QuantisedMesh::open(kept));
    } else {
        DRFT_TRY_ASSIGN(stored.mesh.arrays, format_detail::read_mesh(format_detail::Input(kept)));
    }
    spill.page_out(kept);
    return stored;
}

/// Roughly, as it would be stored.
std::size_t stored_bytes(const PartMesh& mesh) {
    return 20 * mesh.vertex_count() + 2 * mesh.indices.size();
}

bool pays_to_copy(const PartMesh& mesh, std::size_t copies) {
    return copies * stored_bytes(mesh) > copies * sizeof(AssemblyCopy) + stored_bytes(mesh) + mesh_overhead;
}

Status make_piece(Baking& baking, const Prop& prop, Prop::Form& form) {
    // An assembly gives each copy one colour, and needs tangents to place its UVs.
    if (!form.mesh.colors.empty() || !pays_to_copy(form.mesh, prop.part.placements.size())) return {};
    PartMesh piece = form.mesh;
    if (!piece.uvs.empty() && piece.tangents.empty()) derive_tangents(piece);
    DRFT_TRY_ASSIGN(form.piece, store(baking, std::move(piece), prop.part.look, {.raw_positions = true}));
    return {};
}

/// One coarser level, before it is known to be worth storing.
struct Candidate {
    double error = 0;
    std::size_t triangles = 0;
    std::map<std::uint32_t, std::vector<const Mat4*>> placements;
};

Candidate reduce_region(const Regions& regions, const RegionDraft& region, Reducer& reducer, std::size_t step,
                        double error) {
    Candidate level = {reducer.reduce(error), reducer.triangle_count(), {}};
    for (const auto& [number, placements] : region.props) {
        const Prop& prop = regions.props[number];
        const Prop::Form& form = prop.forms[prop.form_at[step]];
        for (const Mat4& placement : placements) {
            if (absorbs_placement(reducer, prop, placement, error)) continue;
            level.placements[number].push_back(&placement);
            level.triangles += form.mesh.triangle_count();
            level.error = std::max(level.error, form.error * largest_stretch(to_double(placement)));
        }
    }
    return level;
}

bool can_be_copied(const Mat4& placement) {
    return std::fabs(determinant(to_double(placement))) > 1e-11;
}

Status store_level(Baking& baking, const RegionSource& source, const Reducer& reducer, const Candidate& candidate,
                   std::size_t step, LevelDraft& level) {
    std::map<MeshKind, PartMesh> meshes;
    for (std::size_t i = 0; PartMesh & mesh : reducer.extract()) meshes.emplace(source.kinds[i++], std::move(mesh));
    for (const auto& [number, placements] : candidate.placements) {
        const Prop& prop = baking.regions->props[number];
        const Prop::Form& form = prop.forms[prop.form_at[step]];
        const bool from_kit = form.piece && placements.size() * stored_bytes(form.mesh) >
                                                placements.size() * sizeof(AssemblyCopy) + mesh_overhead;
        LevelDraft::Copies assembly = {number, static_cast<std::uint32_t>(prop.form_at[step])};
        for (const Mat4* at : placements) {
            if (from_kit && can_be_copied(*at)) {
                assembly.copies.push_back(
                    {.x = at->column(0), .y = at->column(1), .z = at->column(2), .translation = at->column(3)});
                continue;
            }
            PartMesh copy = form.mesh;
            transform(copy, to_double(*at));
            meshes[{prop.part.look, copy}].append(copy);
        }
        if (!assembly.copies.empty()) level.assemblies.push_back(std::move(assembly));
    }
    for (auto& [kind, mesh] : meshes) {
        if (mesh.indices.empty()) continue;
        DRFT_TRY_ASSIGN(level.meshes.emplace_back(),
                        store(baking, std::move(mesh), kind.look, baking.regions->quantisation));
    }
    return {};
}

} // namespace

Result<Array<std::byte>> quantised_payload(const Mesh& mesh, const Quantisation& quantisation) {
    format_detail::ArrayPlan plans[attribute_count];
    DRFT_TRY(format_detail::plan_quantised(mesh, format_detail::ordered_ranges(mesh.floats(Attribute::positions), 3),
                                           quantisation, plans));
    return make_payload([&](auto& out) { format_detail::write_quantised(out, mesh, plans); });
}

bool absorbs_placement(Reducer& reducer, const Prop& prop, const Mat4& placement, double error) {
    const DMat4 matrix = to_double(placement);
    const DAabb bounds = to_double(prop.part.bounds);
    return reducer.absorbs(transform_point(matrix, centre(bounds)),
                           length(extent(bounds)) / 2 * largest_stretch(matrix),
                           to_double(NormalTransform(matrix)(prop.facing)), error);
}

Status reduce_prop(Baking& baking, Prop& prop) {
    const PartMesh* source = &prop.part.mesh;
    DRFT_TRY_ASSIGN(prop.stored, store(baking, *source, prop.part.look, {.raw_positions = true}));
    prop.facing = facing_of(source->positions, source->indices);
    double scale = 1e-30;
    for (const Mat4& placement : prop.part.placements) scale = std::max(scale, largest_stretch(to_double(placement)));

    Reducer reducer({&source, 1}, {});
    for (std::size_t step = 0; step <= std::size(level_errors); ++step) {
        const bool is_far = step == std::size(level_errors);
        const double error =
            reducer.reduce(baking.options.region_size * level_errors[step - (is_far ? 1 : 0)] / scale, is_far);
        if (prop.forms.empty() || reducer.triangle_count() < prop.forms.back().mesh.triangle_count()) {
            prop.forms.push_back({std::move(reducer.extract()[0]), error});
            if (!is_far) DRFT_TRY(make_piece(baking, prop, prop.forms.back()));
        }
        prop.form_at.push_back(prop.forms.size() - 1);
    }
    return {};
}

Status make_levels(Baking& baking, const RegionSource& source, RegionDraft& region) {
    const Regions& regions = *baking.regions;
    // Rounding to the lattice moves a vertex by up to half a cell's diagonal.
    const double rounding = 0.87 * regions.quantisation.lattice_step;
    std::size_t triangles = 0;
    std::vector<const PartMesh*> meshes;
    LevelDraft& finest = region.levels.emplace_back(LevelDraft{static_cast<float>(rounding)});
    for (std::size_t i = 0; i < source.meshes.size(); ++i) {
        DRFT_TRY_ASSIGN(finest.meshes.emplace_back(),
                        store(baking, source.meshes[i], source.kinds[i].look, regions.quantisation));
        triangles += source.meshes[i].triangle_count();
        meshes.push_back(&source.meshes[i]);
    }
    for (const auto& [number, placements] : region.props)
        triangles += placements.size() * regions.props[number].part.mesh.triangle_count();
    if (triangles == 0) return {};

    Reducer reducer(meshes, source.is_cut);
    for (std::size_t step = 0; step < std::size(level_errors); ++step) {
        const Candidate candidate =
            reduce_region(regions, region, reducer, step, baking.options.region_size * level_errors[step]);
        if (static_cast<double>(candidate.triangles) > worthwhile_share * static_cast<double>(triangles)) continue;
        triangles = candidate.triangles;
        const float error =
            std::max(static_cast<float>((candidate.error + rounding) * (1 + 1e-6)), region.levels.back().error);
        DRFT_TRY(store_level(baking, source, reducer, candidate, step, region.levels.emplace_back(LevelDraft{error})));
    }
    return make_far_view(baking, source, reducer, region);
}

} // namespace drft::bake_detail
