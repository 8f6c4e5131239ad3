#include "load/paging/parcel.hpp"

#include "base/internal/try.hpp"
#include "format/internal/moving_lights.hpp"
#include "format/internal/quantised.hpp"

#include <algorithm>
#include <functional>

namespace drft::load_detail {

using format_detail::in_chunk;
using format_detail::malformed;

namespace {

Error no_room() {
    return out_of_memory("a region");
}

Error understated() {
    return malformed("it is larger than the directory says");
}

Aabb bounds_of(std::span<const Vec3> positions) {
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

} // namespace

Parcel::Parcel(const Depot& depot, const Item& its_item)
    : item(its_item), pieces(depot.options.allocator), drawn(depot.options.allocator),
      far_pieces(depot.options.allocator),
      setting{Array<Material>(depot.options.allocator), Array<PictureUse>(depot.options.allocator)}, depot_(depot),
      catalogue_(*depot.catalogue), chunks_(depot.options.allocator), arena_(depot.options.allocator) {}

bool Parcel::needs_pieces() const {
    return item.cargo == Cargo::ground || item.cargo == Cargo::setting || item.cargo == Cargo::contents;
}

void Parcel::drop_scraps() {
    for (Drawn& one : drawn) one.arrays = {};
    picture = {};
    if (needs_pieces()) return;
    chunks_ = {};
    pieces = {};
}

void Parcel::run() {
    delivery.status = unpack();
}

Status Parcel::unpack() {
    if (!chunks_.reserve(pieces.size())) return no_room();
    for (const auto& [entry, bytes, memory] : pieces) {
        const auto place = static_cast<std::size_t>(entry - catalogue_.table.entries().data());
        if (const Status sound = catalogue_.checksums ? catalogue_.checksums->verify(place, bytes) : Status();
            !sound && (entry->code != "REGN" || item.cargo == Cargo::contents))
            return in_chunk(sound.error(), *entry);
        if (item.cargo == Cargo::contents) return unpack_contents();
        DRFT_TRY_ASSIGN(Chunk chunk, catalogue_.table.read_chunk(*entry, bytes));
        chunks_.push_back_reserved(std::move(chunk));
    }
    switch (item.cargo) {
    case Cargo::ground: told_keeper = true; return depot_.options.keeper->prepare(item.region, chunks_);
    case Cargo::setting: return unpack_setting();
    case Cargo::far_view: return chunks_.empty() ? Status() : unpack_far_view();
    case Cargo::picture: return unpack_picture();
    default: return unpack_meshes();
    }
}

Status Parcel::add_copies_of(std::uint32_t mesh, std::span<const Mat4> matrices) {
    Drawn batch = {.mesh = mesh, .shared = catalogue_.shared(mesh), .copies = {matrices}};
    if (batch.shared == no_ordinal) return malformed("it copies mesh %u, which the directory does not list", mesh);
    // The mesh may not have come yet, so the region's bounds stand for the copies'.
    batch.copies.bounds = catalogue_.directory.regions[item.region].drawn;
    batch.copies.mirrored = std::ranges::any_of(matrices, [](const Mat4& matrix) { return determinant(matrix) < 0; });
    return matrices.empty() || drawn.push_back(std::move(batch)) ? Status() : no_room();
}

Status Parcel::add_mesh(const Chunk& chunk) {
    const std::uint32_t ordinal = chunk.entry().ordinal, stated_bytes = catalogue_.directory.mesh_bytes[ordinal];
    if (const auto* assembly = chunk.get<Assembly>()) {
        const std::span<const AssemblyCopy> copies = assembly->copies;
        if (item.cargo != Cargo::level ||
            std::ranges::adjacent_find(copies, std::not_equal_to(), &AssemblyCopy::piece) != copies.end())
            return malformed("in a file with a directory, an assembly lies in a level and copies one piece");
        if (copies.size() * sizeof(Mat4) > stated_bytes) return understated();
        std::span<Mat4> matrices;
        if (!arena_.take_for_overwrite(matrices, copies.size())) return no_room();
        std::ranges::transform(copies, matrices.begin(), matrix_of);
        return copies.empty() ? Status() : add_copies_of(copies[0].piece, matrices);
    }
    Drawn own = {.mesh = ordinal};
    const auto* quantised = chunk.get<QuantisedMesh>();
    if ((quantised != nullptr ? quantised->size() : chunk.get<Mesh>()->size()).decoded_bytes() > stated_bytes)
        return understated();
    if (quantised != nullptr) {
        DRFT_TRY_ASSIGN(own.arrays, quantised->decode(depot_.options.allocator));
    } else {
        own.arrays.mesh = *chunk.get<Mesh>();
    }
    own.geometry.piece.bounds = bounds_of(own.arrays.mesh.positions);
    return drawn.push_back(std::move(own)) ? Status() : no_room();
}

Status Parcel::unpack_meshes() {
    if (!drawn.reserve(chunks_.size())) return no_room();
    std::span<const InstanceGroup> groups;
    for (const Chunk& chunk : chunks_) {
        if (const auto* listed = chunk.get<std::span<const InstanceGroup>>())
            groups = *listed;
        else if (const Status added = add_mesh(chunk); !added)
            return in_chunk(added.error(), chunk.entry());
    }
    for (const auto& [mesh, stored] : groups) {
        if (mesh >= drawn.size()) continue;
        std::span<Mat4> matrices;
        if (!arena_.take_for_overwrite(matrices, stored.size())) return no_room();
        std::ranges::copy(stored, matrices.begin());
        drawn[mesh].copies = {matrices};
        place(drawn[mesh].copies, drawn[mesh].geometry.piece.bounds);
    }
    return {};
}

Status Parcel::unpack_contents() {
    const ChunkEntry& entry = *pieces[0].entry;
    DRFT_TRY_ASSIGN(const Bytes head, format_detail::word_aligned(pieces[0].bytes, arena_));
    const Result<Region> read =
        format_detail::read_region_head(format_detail::Input(head, &arena_),
                                        {arena_, depot_.options.limits, format_detail::counts_of(catalogue_.table)});
    if (!read) return in_chunk(read.error(), entry);
    region = *read;
    for (const auto& [mesh, matrices] : region.props)
        if (const Status added = add_copies_of(mesh, matrices); !added) return in_chunk(added.error(), entry);
    return {};
}

Status Parcel::unpack_setting() {
    if (!setting.uses.resize(catalogue_.table.manifest().texture_count)) return no_room();
    Bytes moving;
    for (const Chunk& chunk : chunks_) {
        if (const auto* materials = chunk.get<std::span<const Material>>())
            if (!setting.materials.append(*materials)) return no_room();
        if (const auto* lights = chunk.get<std::span<const Light>>()) setting.lights = *lights;
        if (const auto* volume = chunk.get<PackedLightVolume>()) setting.light_volume = volume;
        if (chunk.entry().code == format_detail::MovingLights::code) moving = chunk.payload();
    }
    setting.unbaked_lights =
        setting.light_volume != nullptr ? format_detail::moving_lights(moving, setting.lights) : setting.lights;
    for (Material& material : setting.materials) {
        tidy(material, setting.uses.size());
        note_uses(material, [&](std::uint32_t ordinal) -> PictureUse& { return setting.uses[ordinal]; });
    }
    return {};
}

/// Joins the regions' meshes into one, so that any run of them is one draw.
Status Parcel::unpack_far_view() {
    const auto within = [&](const Error& error) { return in_chunk(error, chunks_[0].entry()); };
    const auto view = format_detail::read_far_view(chunks_[0].payload(), catalogue_.region_count());
    if (!view) return within(view.error());
    MeshSize size;
    Array<std::optional<QuantisedMesh>> meshes(depot_.options.allocator);
    if (!meshes.resize(view->regions.size()) || !far_pieces.resize(meshes.size()) || !drawn.resize(1)) return no_room();
    for (std::size_t i = 0; i < meshes.size(); ++i) {
        far_pieces[i].first_index = size.index_count;
        if (view->regions[i].count == 0) continue;
        const Result<QuantisedMesh> mesh = QuantisedMesh::open(view->payload_of(i));
        if (!mesh) return within(mesh.error());
        if (mesh->size().decoded_bytes() + size.decoded_bytes() > catalogue_.directory.far_bytes)
            return within(understated());
        meshes[i] = *mesh;
        size.vertex_count += mesh->size().vertex_count;
        size.index_count += far_pieces[i].index_count = mesh->size().index_count / 3 * 3;
    }

    DRFT_TRY_ASSIGN(drawn[0].arrays, format_detail::allocate_mesh(size, depot_.options.allocator));
    const format_detail::MeshLayout layout(size, drawn[0].arrays.memory);
    drawn[0].arrays.mesh = layout.mesh();
    for (std::uint32_t i = 0, first_vertex = 0; i < meshes.size(); ++i) {
        if (!meshes[i]) continue;
        const std::uint32_t count = meshes[i]->size().vertex_count;
        for (const Attribute attribute : format_detail::Attributes(0))
            meshes[i]->decode_attribute(attribute, layout.floats(attribute).subspan(first_vertex * width_of(attribute),
                                                                                    count * width_of(attribute)));
        PartPiece& piece = far_pieces[i];
        const std::span<std::uint32_t> indices = layout.indices().subspan(piece.first_index, piece.index_count);
        meshes[i]->decode_indices(indices);
        for (std::uint32_t& index : indices) index += first_vertex;
        piece.bounds = bounds_of(layout.mesh().positions.subspan(first_vertex, count));
        first_vertex += count;
    }
    return {};
}

Status Parcel::unpack_picture() {
    picture = Owned<ImageWork>::make(depot_.options.allocator);
    if (!picture) return no_room();
    const ChunkEntry entry = chunks_[0].entry();
    picture->chunk = std::move(chunks_[0]);
    picture->use = depot_.setting->uses[item.number];
    Workshop workshop = {depot_.for_pictures, depot_.abilities,
                         DecodeBudget(std::min(item.kept_bytes, depot_.options.limits.max_decoded_bytes))};
    const Status prepared = prepare_picture(*picture, workshop);
    return prepared ? prepared : in_chunk(prepared.error(), entry);
}

} // namespace drft::load_detail
