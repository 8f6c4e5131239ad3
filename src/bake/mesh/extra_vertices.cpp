#include "bake/mesh/extra_vertices.hpp"

#include "bake/mesh/quantisation.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

void pack_second_uvs(std::span<const Vec2> uvs, bool quantise, ExtraVertices& extra) {
    Aabb box;
    for (const Vec2 uv : uvs) box = merge(box, Vec3{uv.x, uv.y, 0});
    if (!quantise || uvs.empty() || !(max_component(extent(box)) <= widest_quantised_uvs))
        return extra.second_uvs.assign(uvs.begin(), uvs.end());
    const Vec2 origin = extra.record.uv_origin = {box.min.x, box.min.y};
    const Vec2 step = extra.record.uv_step = {extent(box).x / 65535, extent(box).y / 65535};
    const auto level = [](float beyond, float unit) {
        return unit > 0 ? static_cast<std::uint32_t>(std::min(beyond / unit + 0.5F, 65535.0F)) : 0;
    };
    extra.packed_uvs.reserve(uvs.size());
    for (const Vec2 uv : uvs)
        extra.packed_uvs.push_back(level(uv.x - origin.x, step.x) | level(uv.y - origin.y, step.y) << 16);
}

void pack_normal_deltas(const MeshData& mesh, ExtraVertices& extra) {
    constexpr float least_turn = 1e-4F; // Radians. Less is rounding, and shows in no highlight.
    const auto turns = [](Vec3 delta) { return max_component(abs(delta)) > least_turn; };
    if (std::ranges::none_of(mesh.morph_normals, turns)) return;
    extra.record.target_count = static_cast<std::uint32_t>(mesh.morph_count());
    extra.normal_mask.resize((mesh.morph_normals.size() + 31) / 32);
    for (std::size_t i = 0; i < mesh.morph_normals.size(); ++i) {
        if (!turns(mesh.morph_normals[i])) continue;
        extra.normal_mask[i / 32] |= 1U << i % 32;
        extra.normal_deltas.push_back(mesh.morph_normals[i]);
    }
}

} // namespace

std::shared_ptr<const ExtraVertices> pack_extra_vertices(const MeshData& mesh, bool quantise) {
    if (mesh.second_uvs.empty() && mesh.morph_normals.empty()) return nullptr;
    const auto extra = std::make_shared<ExtraVertices>();
    pack_second_uvs(mesh.second_uvs, quantise, *extra);
    pack_normal_deltas(mesh, *extra);
    format_detail::VertexRecord& record = extra->record;
    record.vertex_count = static_cast<std::uint32_t>(mesh.vertex_count());
    record.second_uvs = extra->second_uvs;
    record.packed_uvs = extra->packed_uvs;
    record.normal_deltas = extra->normal_deltas;
    record.normal_mask = extra->normal_mask;
    return record.has_second_uvs() || record.target_count != 0 ? extra : nullptr;
}

} // namespace drft::bake_detail
