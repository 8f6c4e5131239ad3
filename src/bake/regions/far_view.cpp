// A region's piece of the far view: one small mesh with no pictures. Its borders move, so it wears a skirt.

#include "bake/regions/levels.hpp"
#include "bake/similarity.hpp"
#include "base/internal/try.hpp"
#include "image/internal/codecs.hpp"

#include <algorithm>
#include <cmath>

namespace drft::bake_detail {
namespace {

/// Of the whole view, and the least that any region may have.
constexpr std::size_t most_triangles = 1 << 17, least_share = 96;

Result<image::Pixels> pixels_of(const Texture& texture, const Limits& limits) {
    if (texture.codec != TextureCodec::blocks) return image::decode(texture.image, limits);
    DRFT_TRY_ASSIGN(const BlockImage image, read_block_image(texture));
    return image::decode_blocks(static_cast<std::uint32_t>(image.format), image.width, image.height, image.levels[0],
                                limits);
}

/// White for a picture that cannot be read.
Vec3 mean_color(const Texture& texture, const Limits& limits) {
    const Result<image::Pixels> pixels = pixels_of(texture, limits);
    if (!pixels) return {1, 1, 1};
    DVec3 sum;
    double weight = 0;
    const std::size_t count = pixels->rgba.size() / 4, stride = (count >> 16) | 1;
    for (std::size_t i = 0; i < count; i += stride) {
        std::uint32_t rgba = 0;
        for (std::size_t channel = 0; channel < 4; ++channel) rgba = rgba << 8 | pixels->rgba[4 * i + channel];
        const Vec4 color = import_detail::linear_color(rgba);
        sum += to_double(xyz(color)) * (color.w + 1e-3);
        weight += color.w + 1e-3;
    }
    return to_float(sum / weight);
}

/// Gathers triangles. Walls are faceted, and the ground keeps its normals.
class FarMesh {
public:
    explicit FarMesh(const Baking& baking) : baking_(baking) {}

    void add_corner(const PartMesh& from, std::uint32_t look_number, std::uint32_t vertex, Vec3 position, Vec3 normal) {
        const Look& look = baking_.looks[look_number];
        const Vec3 color = from.colors.empty() ? look.material.color : from.colors[vertex];
        mesh_.indices.push_back(static_cast<std::uint32_t>(mesh_.positions.size()));
        mesh_.positions.push_back(position);
        mesh_.normals.push_back(normal);
        mesh_.colors.push_back(color * baking_.regions->far_tints[look_number]);
        // It rides in an array that welding compares. A map confines the glow to a few texels.
        mesh_.uvs.push_back({look.material.emissive_map < 0 ? look.emissive : 0, 0});
    }

    void add_copy(const Prop& prop, const Mat4& placement) {
        PartMesh copy = prop.forms[prop.form_at.back()].mesh;
        transform(copy, to_double(placement));
        for (const std::uint32_t vertex : copy.indices)
            add_corner(copy, prop.part.look, vertex, copy.positions[vertex], copy.normals[vertex]);
    }

    void add_piece(const RegionSource& source, const Reducer& reducer, const Reducer::Piece& piece, float error) {
        const auto face_normal = [&](const std::uint32_t* corners) {
            const auto at = [&](int k) { return reducer.positions[corners[k]]; };
            return normalize(cross(at(1) - at(0), at(2) - at(0)), {0, 1, 0});
        };
        const auto add = [&](std::uint32_t corner, Vec3 offset, Vec3 face) {
            const auto [number, vertex] = reducer.origin_of(corner);
            const PartMesh& from = source.meshes[number];
            const bool is_smooth = !from.normals.empty() && dot(from.normals[vertex], face) > 0.7F;
            add_corner(from, source.kinds[number].look, vertex, reducer.positions[corner] + offset,
                       is_smooth ? from.normals[vertex] : face);
        };
        for (std::size_t i = 0; i < piece.now.size(); ++i) add(piece.now[i], {}, face_normal(&piece.now[i - i % 3]));
        if (!piece.is_cut) return;
        const std::vector<std::uint32_t> edges = reducer.open_edges(piece);
        for (std::size_t i = 0; i < edges.size(); i += 3) {
            const Vec3 face = face_normal(&edges[i]);
            if (face.y < 0.5F) continue;
            const auto hem = [&](std::uint32_t corner) {
                const Vec3 outward = (reducer.positions[corner] - centre(piece.bounds)) * Vec3{1, 0, 1};
                return (normalize(outward) * 0.5F - Vec3{0, 1, 0}) * error;
            };
            for (const auto& [end, hangs] :
                 {std::pair(1, false), {0, false}, {0, true}, {1, false}, {0, true}, {1, true}}) {
                const std::uint32_t corner = edges[i + static_cast<std::size_t>(end)];
                add(corner, hangs ? hem(corner) : Vec3{}, face);
            }
        }
    }

    Status store(RegionDraft& region) {
        if (mesh_.indices.empty()) return {};
        weld(mesh_);
        std::vector<float> glow(mesh_.vertex_count());
        std::ranges::transform(mesh_.uvs, glow.begin(), &Vec2::x);
        const Mesh arrays = {.positions = mesh_.positions,
                             .normals = mesh_.normals,
                             .colors = mesh_.colors,
                             .emissive = glow,
                             .indices = mesh_.indices};
        region.far_bytes = static_cast<std::uint32_t>(arrays.size().decoded_bytes());
        DRFT_TRY_ASSIGN(region.far_view, quantised_payload(arrays, {}));
        return {};
    }

private:
    const Baking& baking_;
    PartMesh mesh_;
};

/// The size of the largest markings that a mesh loses with its colour picture: a quarter of one repeat of that, or
/// of the mesh if it is smaller.
double marking_size(const PartMesh& mesh, const Look& look) {
    if (look.material.albedo < 0 || mesh.uvs.empty()) return 0;
    double area = 0, uv_area = 0;
    Aabb bounds;
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const std::uint32_t a = mesh.indices[i], b = mesh.indices[i + 1], c = mesh.indices[i + 2];
        const Vec2 u = mesh.uvs[a], v = mesh.uvs[b], w = mesh.uvs[c];
        area += length(
            cross(to_double(mesh.positions[b] - mesh.positions[a]), to_double(mesh.positions[c] - mesh.positions[a])));
        uv_area += std::fabs(double{v.x - u.x} * (w.y - u.y) - double{w.x - u.x} * (v.y - u.y));
        for (const std::uint32_t corner : {a, b, c}) bounds = merge(bounds, mesh.positions[corner]);
    }
    if (!(area > 0)) return 0;
    return std::min(double{max_component(extent(bounds))}, square_root(area / uv_area)) / 4;
}

/// A piece, or a placement of a prop.
struct Feature {
    double radius;
    Reducer::Piece* piece;
    const Prop* prop = nullptr;
    const Mat4* placement = nullptr;
};

} // namespace

Status find_far_tints(Baking& baking) {
    const std::span<const Texture> textures = baking.asset.textures;
    std::vector<bool> is_color(textures.size());
    for (const Look& look : baking.looks)
        if (look.material.albedo >= 0) is_color[place_of(look.material.albedo)] = true;
    std::vector<Vec3> means(textures.size());
    DRFT_TRY(baking.for_each("far view", textures.size(), [&](std::size_t i) {
        if (is_color[i]) means[i] = mean_color(textures[i], baking.options.limits);
        return Status();
    }));
    for (const Look& look : baking.looks)
        baking.regions->far_tints.push_back(look.material.albedo >= 0 ? means[place_of(look.material.albedo)]
                                                                      : Vec3{1, 1, 1});
    return {};
}

Status make_far_view(Baking& baking, const RegionSource& source, Reducer& reducer, RegionDraft& region) {
    const double aim = baking.options.region_size * std::end(level_errors)[-1];
    double error = reducer.reduce(aim, true);
    for (std::size_t i = 0; i < source.meshes.size(); ++i)
        error = std::max(error, marking_size(source.meshes[i], baking.looks[source.kinds[i].look]));
    std::vector<Feature> features;
    for (Reducer::Piece& piece : reducer.pieces)
        if (!piece.is_absorbed) features.push_back({piece.radius(), &piece});
    for (const auto& [number, placements] : region.props) {
        const Prop& prop = baking.regions->props[number];
        const double markings = marking_size(prop.forms[prop.form_at.back()].mesh, baking.looks[prop.part.look]);
        for (const Mat4& placement : placements) {
            if (absorbs_placement(reducer, prop, placement, aim)) continue;
            const double stretch = largest_stretch(to_double(placement));
            features.push_back({length(extent(prop.part.bounds)) / 2 * stretch, nullptr, &prop, &placement});
            error = std::max({error, prop.forms[prop.form_at.back()].error * stretch, markings * stretch});
        }
    }

    // The largest go in while there is room. What is left out or crushed counts as wrong by its whole size.
    std::ranges::stable_sort(features, std::greater(), &Feature::radius);
    std::size_t room = std::max(most_triangles / baking.regions->drafts.size(), least_share);
    FarMesh mesh(baking);
    for (const auto& [radius, piece, prop, placement] : features) {
        const auto count = [&, piece = piece, prop = prop] {
            return piece != nullptr ? piece->now.size() / 3 : prop->forms[prop->form_at.back()].mesh.triangle_count();
        };
        if (count() > room) error = std::max(error, 2 * radius);
        if (count() > room && piece != nullptr && room >= least_share / 2) reducer.crush(*piece, room / 2);
        if (count() > room) continue;
        room -= count();
        if (piece != nullptr)
            mesh.add_piece(source, reducer, *piece, static_cast<float>(aim));
        else
            mesh.add_copy(*prop, *placement);
    }
    region.far_error = std::max(static_cast<float>(error), region.levels.back().error);
    return mesh.store(region);
}

} // namespace drft::bake_detail
