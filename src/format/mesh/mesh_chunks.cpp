// MESH and LODM, MORP, KITS and INST.

#include "base/internal/try.hpp"
#include "format/container/key_counter.hpp"
#include "format/internal/codecs.hpp"
#include "format/mesh/array_kernels.hpp"

#include <cinttypes>
#include <cmath>

namespace drft::format_detail {

Status check_mesh_ordinal(const char* key, std::uint32_t ordinal, const Counts& counts) {
    if (ordinal < counts.meshes) return {};
    return malformed("%s: there is no mesh %u, as the mesh count is %zu", key, ordinal, counts.meshes);
}

Status check_attribute_set(AttributeBits bits) {
    if ((bits & ~known_attribute_bits) != 0)
        return Error(ErrorCode::unsupported, "attributes: bit %d is not one that format 1.24 defines",
                     std::countr_zero(bits & ~known_attribute_bits));
    using enum Attribute;
    constexpr Attribute needs[][2] = {{layers, uvs},       {joints, weights},   {weights, joints},
                                      {joints2, weights2}, {weights2, joints2}, {joints2, joints}};
    for (const auto& [attribute, needed] : needs)
        if (has_attribute(bits, attribute) && !has_attribute(bits, needed))
            return malformed("%s: present without %s", name_of(attribute), name_of(needed));
    return {};
}

Status check_layers(std::span<const float> layers, std::size_t first_vertex) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
        const float layer = layers[i];
        // From 2^23 up, every float is whole.
        if (layer >= 0x1p23F || (layer >= 0 && static_cast<float>(static_cast<int>(layer)) == layer)) continue;
        return malformed("layers[%zu]: %g is not a whole number from 0 up", first_vertex + i, double{layer});
    }
    return {};
}

Status check_indices(const char* key, Bytes indices, std::size_t index_bytes, std::uint64_t vertex_count) {
    const std::size_t count = indices.size() / index_bytes;
    const auto largest = index_bytes == 2 ? array_kernels().largest_short_index : array_kernels().largest_index;
    if (count == 0 || largest(indices.data(), count) < vertex_count) return {};
    std::size_t at = 0;
    std::uint32_t index = 0;
    for (; at < count; ++at) {
        std::memcpy(&index, indices.data() + at * index_bytes, index_bytes);
        if (index >= vertex_count) break;
    }
    return malformed("%s[%zu]: there is no vertex %u, as the vertex count is %" PRIu64, key, at, index, vertex_count);
}

Result<Mesh> read_mesh(Input in) {
    const auto size = in.read<MeshSize>();
    in.read();
    DRFT_TRY(in.status());
    DRFT_TRY(check_attribute_set(size.attributes));
    Mesh mesh = {.attributes_when_empty = size.attributes};
    for (const Attribute attribute : Attributes(size.attributes)) {
        in.section(name_of(attribute));
        mesh.set_floats(attribute, in.array<float>(std::uint64_t{size.vertex_count} * width_of(attribute)));
    }
    in.section("indices");
    in.array(mesh.indices, size.index_count);
    DRFT_TRY(in.status());
    DRFT_TRY(check_layers(mesh.layers));
    DRFT_TRY(check_indices("indices", std::as_bytes(mesh.indices), 4, size.vertex_count));
    return mesh;
}

Status check(const Mesh& mesh) {
    const std::size_t vertex_count = mesh.positions.size();
    if (vertex_count > UINT32_MAX || mesh.indices.size() > UINT32_MAX)
        return Error(ErrorCode::limit_exceeded, "positions: a mesh holds at most 2^32 - 1 vertices and indices");
    const AttributeBits bits = mesh.attributes();
    DRFT_TRY(check_attribute_set(bits));
    for (const Attribute attribute : Attributes(bits)) {
        const std::size_t count = mesh.floats(attribute).size();
        if (count != width_of(attribute))
            DRFT_TRY(check_length(name_of(attribute), count, vertex_count * width_of(attribute)));
    }
    DRFT_TRY(check_layers(mesh.layers));
    return check_indices("indices", std::as_bytes(mesh.indices), 4, vertex_count);
}

void write(Output& out, const Mesh& mesh) {
    const MeshSize size = mesh.size();
    out.put(size, 0U);
    for (const Attribute attribute : Attributes(size.attributes)) {
        const auto values = mesh.floats(attribute);
        if (values.size() == width_of(attribute))
            out.put_repeated(std::as_bytes(values), size.vertex_count);
        else
            out.put_arrays(values);
    }
    out.put_arrays(mesh.indices);
}

Result<MeshMorph> read_morph(Input in, const ReadContext& context) {
    MeshMorph morph;
    in.read(morph.targets.target_count);
    in.read(morph.mesh);
    DRFT_TRY(in.status());
    if (morph.targets.target_count == 0) return malformed("targetCount: it is 0");
    DRFT_TRY(check_mesh_ordinal("mesh", morph.mesh, context.counts));
    const std::size_t floats = in.remaining() / 4;
    if (floats % (std::uint64_t{3} * morph.targets.target_count) != 0)
        return malformed("deltas: %zu floats are not three for each vertex and each of %u targets", floats,
                         morph.targets.target_count);
    in.array(morph.targets.deltas, floats / 3);
    return morph;
}

void write(Output& out, const MeshMorph& morph) {
    out.put(morph.targets.target_count, morph.mesh);
    out.put_arrays(morph.targets.deltas);
}

Result<Kit> read_kit(Input in, const ReadContext& context) {
    const std::uint32_t count = in.read();
    in.section("list of pieces");
    const Kit kit = {in.array<std::uint32_t>(count)};
    DRFT_TRY(in.status());
    DRFT_TRY(check(kit, context.counts));
    return kit;
}

Status check(const Kit& kit, const Counts& counts) {
    for (std::size_t i = 1; i < kit.pieces.size(); ++i)
        if (kit.pieces[i] <= kit.pieces[i - 1])
            return malformed("kit[%zu]: %u follows %u, and the ordinals must ascend", i, kit.pieces[i],
                             kit.pieces[i - 1]);
    return kit.pieces.empty() ? Status() : check_mesh_ordinal("kit", kit.pieces.back(), counts);
}

void write(Output& out, const Kit& kit) {
    out.put_counts(kit.pieces.size());
    out.put_arrays(kit.pieces);
}

std::span<const InstanceGroup> read_groups(Input& in) {
    const auto groups = in.list<InstanceGroup>(in.read(), 8);
    for (InstanceGroup& group : groups) {
        in.read(group.mesh);
        in.array(group.matrices, in.read());
    }
    return groups;
}

Result<std::span<const InstanceGroup>> read_instances(Input in, const ReadContext& context) {
    in.section("groups");
    const auto groups = read_groups(in);
    DRFT_TRY(in.status());
    DRFT_TRY(check("instances", groups, context.counts, context.arena.allocator()));
    return groups;
}

Status check(const char* key, std::span<const InstanceGroup> groups, const Counts& counts, Allocator* allocator) {
    KeyCounter meshes(allocator);
    for (std::size_t i = 0; i < groups.size(); ++i) {
        DRFT_TRY(under(check_mesh_ordinal("mesh", groups[i].mesh, counts), key, i));
        if (groups[i].matrices.empty()) return malformed("%s[%zu].matrices: there are none", key, i);
        DRFT_TRY_ASSIGN(const std::uint32_t earlier, meshes.add(groups[i].mesh));
        if (earlier != 0) return malformed("%s[%zu].mesh: an earlier group places mesh %u too", key, i, groups[i].mesh);
    }
    return {};
}

void write(Output& out, std::span<const InstanceGroup> groups) {
    out.put_counts(groups.size());
    for (const InstanceGroup& group : groups) {
        out.put_counts(group.mesh, group.matrices.size());
        out.put_arrays(group.matrices);
    }
}

} // namespace drft::format_detail
