// Meshes, assemblies, props and the far view: dequantising, expanding or instancing, and bounds.

#include "anim/internal/deformed_bounds.hpp"
#include "base/internal/try.hpp"
#include "format/internal/attributes.hpp"
#include "format/internal/quantised.hpp"
#include "load/decode/decode.hpp"
#include "load/decode/kit_pieces.hpp"
#include "load/sources/file_index.hpp"

#include <algorithm>
#include <functional>

namespace drft::load_detail {

using format_detail::malformed;

namespace {

Error understated() {
    return malformed("it is larger than the directory says");
}

Aabb finite_bounds(std::span<const Vec3> positions) {
    Aabb bounds;
    for (const Vec3 position : positions)
        if (is_finite(position)) bounds = merge(bounds, position);
    return bounds;
}

Mat4 matrix_of(const AssemblyCopy& copy) {
    Mat4 matrix;
    for (std::size_t column = 0; const Vec3 values : {copy.x, copy.y, copy.z, copy.translation}) {
        for (std::size_t row = 0; row < 3; ++row) matrix.m[4 * column + row] = values[row];
        ++column;
    }
    return matrix;
}

/// For instances of a mesh that is fetched apart. It may not have come yet, so the region's bounds stand for theirs.
Status measure_in_region(Instances& instances, std::uint32_t prototype, const DecodeContext& context) {
    const FileIndex& index = *context.shared.index;
    if (index.find_shared(prototype) == no_ordinal)
        return malformed("it copies mesh %u, which the directory does not list", prototype);
    instances.bounds = index.directory().regions[context.request.region].drawn;
    instances.mirrored =
        std::ranges::any_of(instances.matrices, [](const Mat4& matrix) { return determinant(matrix) < 0; });
    return {};
}

Status instance_assembly(StagedMesh& mesh, const Assembly& assembly, const DecodeContext& context) {
    const std::span<const AssemblyCopy> copies = assembly.copies;
    if (context.request.region == whole_file ||
        std::ranges::adjacent_find(copies, std::not_equal_to(), &AssemblyCopy::piece) != copies.end())
        return malformed("in a file with a directory, an assembly lies in a level and copies one piece");
    if (copies.size() * sizeof(Mat4) > context.shared.index->directory().mesh_bytes[mesh.ordinal]) return understated();
    if (copies.empty()) return {};
    DeviceMesh& device = mesh.device;
    device.own_matrices = Array<Mat4>(context.shared.allocator);
    if (!device.own_matrices.resize_for_overwrite(copies.size())) return out_of_memory("an assembly");
    std::ranges::transform(copies, device.own_matrices.begin(), matrix_of);
    device.instances.matrices = device.own_matrices;
    device.prototype = copies[0].piece;
    return measure_in_region(device.instances, device.prototype, context);
}

Status expand_assembly(StagedMesh& mesh, const Assembly& assembly, const DecodeContext& context) {
    const auto pieces = [&](std::uint32_t ordinal) { return context.shared.kit->find(ordinal); };
    DRFT_TRY_ASSIGN(const MeshSize size, expanded_size(assembly, pieces));
    DRFT_TRY(context.budget.charge(size.decoded_bytes()));
    // One whose chunk is kept may be paged in and out any number of times.
    if (!mesh.chunk) context.budget.refund(size.decoded_bytes());
    DRFT_TRY_ASSIGN(mesh.stored, expand(assembly, pieces, context.shared.allocator));
    mesh.chunk.reset();
    return {};
}

Status check_stated_size(const StagedMesh& mesh, const Directory& directory) {
    const auto* quantised = mesh.chunk->get<QuantisedMesh>();
    const MeshSize size = quantised != nullptr ? quantised->size() : mesh.chunk->get<Mesh>()->size();
    return size.decoded_bytes() > directory.mesh_bytes[mesh.ordinal] ? understated() : Status();
}

Status apply_transform_hook(StagedMesh& staged, LoaderHooks& hooks, Allocator* allocator) {
    std::optional<OwnedMesh> result = hooks.transform(staged.stored.mesh, *staged.material);
    if (!result) return {};
    const Mesh& mesh = result->mesh;
    for (const Attribute attribute : format_detail::Attributes(mesh.attributes()))
        if (mesh.floats(attribute).size() != mesh.positions.size() * width_of(attribute))
            return Error(ErrorCode::invalid_argument, "the transform's %s are not one a vertex", name_of(attribute));
    if (!mesh.indices.empty() && std::ranges::max(mesh.indices) >= mesh.positions.size())
        return Error(ErrorCode::invalid_argument, "the transform gave an index past the last vertex");
    staged.transformed = Owned<OwnedMesh>::make(allocator, std::move(*result));
    return staged.transformed ? Status() : out_of_memory("a mesh");
}

/// A segment is stored as the triangle (a, b, b), and points with no indices at all.
Status list_unjoined(StagedMesh& mesh, const DecodeContext& context) {
    const Mesh& arrays = mesh.arrays();
    const bool is_lines = mesh.topology == Topology::lines;
    const std::size_t count = is_lines ? arrays.indices.size() / 3 * 2 : arrays.positions.size();
    DRFT_TRY(context.budget.charge(count, sizeof(std::uint32_t), "decoding it"));
    mesh.unjoined = Array<std::uint32_t>(context.shared.allocator);
    if (!mesh.unjoined.resize_for_overwrite(count)) return out_of_memory("a mesh");
    for (std::size_t i = 0; i < count; ++i)
        mesh.unjoined[i] = is_lines ? arrays.indices[i / 2 * 3 + i % 2] : static_cast<std::uint32_t>(i);
    return {};
}

} // namespace

Result<OwnedMesh> decode_arrays(std::optional<Chunk>& chunk, DecodeBudget& budget, Allocator* allocator) {
    if (const Mesh* mesh = chunk->get<Mesh>()) return OwnedMesh{*mesh};
    const QuantisedMesh& quantised = *chunk->get<QuantisedMesh>();
    DRFT_TRY(budget.charge(quantised.size().decoded_bytes()));
    Result<OwnedMesh> arrays = quantised.decode(allocator);
    chunk.reset();
    return arrays;
}

Status decode(StagedMesh& mesh, const DecodeContext& context) {
    const ResidencyContext& shared = context.shared;
    if (const Assembly* assembly = mesh.chunk ? mesh.chunk->get<Assembly>() : &mesh.assembly) {
        if (shared.index != nullptr) return instance_assembly(mesh, *assembly, context);
        DRFT_TRY(expand_assembly(mesh, *assembly, context));
    } else {
        if (shared.index != nullptr) DRFT_TRY(check_stated_size(mesh, shared.index->directory()));
        DRFT_TRY_ASSIGN(mesh.stored, decode_arrays(mesh.chunk, context.budget, shared.allocator));
    }
    if (shared.hooks != nullptr && !mesh.is_outline)
        DRFT_TRY(apply_transform_hook(mesh, *shared.hooks, shared.allocator));
    if (mesh.topology != Topology::triangles && shared.abilities.points_and_lines)
        DRFT_TRY(list_unjoined(mesh, context));
    mesh.bounds = finite_bounds(mesh.arrays().positions);
    mesh.device.instances.measure(mesh.bounds);
    mesh.device.joint_bounds = Array<Aabb>(shared.allocator);
    return anim_detail::find_joint_bounds(mesh.arrays(), mesh.device.joint_bounds);
}

Status decode(StagedProps& props, const DecodeContext& context) {
    if (context.shared.index != nullptr) return measure_in_region(props.instances, props.mesh, context);
    props.instances.measure(props.mesh_bounds);
    return {};
}

Status decode(StagedFarView& staged, const DecodeContext& context) {
    const Directory& directory = context.shared.index->directory();
    Allocator* allocator = context.shared.allocator;
    DRFT_TRY_ASSIGN(const format_detail::FarView view,
                    format_detail::read_far_view(staged.chunk.payload(), directory.regions.size()));
    Array<std::optional<QuantisedMesh>> meshes(allocator);
    Array<PartPiece>& submeshes = staged.device.regions = Array<PartPiece>(allocator);
    if (!meshes.resize(view.regions.size()) || !submeshes.resize(meshes.size())) return out_of_memory("the far view");
    MeshSize size;
    for (std::size_t i = 0; i < meshes.size(); ++i) {
        submeshes[i].first_index = size.index_count;
        if (view.regions[i].count == 0) continue;
        DRFT_TRY_ASSIGN(meshes[i], QuantisedMesh::open(view.payload_of(i)));
        const MeshSize own = meshes[i]->size();
        if (own.decoded_bytes() + size.decoded_bytes() > directory.far_bytes) return understated();
        size.vertex_count += own.vertex_count;
        size.index_count += submeshes[i].index_count = own.index_count / 3 * 3;
    }

    DRFT_TRY_ASSIGN(staged.arrays, format_detail::allocate_mesh(size, allocator));
    const format_detail::MeshLayout layout(size, staged.arrays.memory);
    staged.arrays.mesh = layout.mesh();
    for (std::uint32_t i = 0, first_vertex = 0; i < meshes.size(); ++i) {
        if (!meshes[i]) continue;
        const std::uint32_t count = meshes[i]->size().vertex_count;
        for (const Attribute attribute : format_detail::Attributes(0))
            meshes[i]->decode_attribute(attribute, layout.floats(attribute).subspan(first_vertex * width_of(attribute),
                                                                                    count * width_of(attribute)));
        PartPiece& submesh = submeshes[i];
        const std::span<std::uint32_t> indices = layout.indices().subspan(submesh.first_index, submesh.index_count);
        meshes[i]->decode_indices(indices);
        for (std::uint32_t& index : indices) index += first_vertex;
        submesh.bounds = finite_bounds(layout.mesh().positions.subspan(first_vertex, count));
        first_vertex += count;
    }
    return {};
}

} // namespace drft::load_detail
