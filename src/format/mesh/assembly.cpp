// MSHC, and its expansion.

#include "base/internal/try.hpp"
#include "format/container/faults.hpp"
#include "format/internal/codecs.hpp"
#include "format/internal/quantised.hpp"

#include <cmath>

namespace drft {
namespace format_detail {
namespace {

static_assert(sizeof(AssemblySurface) == 48 && sizeof(AssemblyCopy) == 88, "both are used in place");

constexpr AttributeBits assembly_attribute_bits = 0x67F;
constexpr AttributeBits bits_from_pieces =
    bit_of(Attribute::uvs) | bit_of(Attribute::tangents) | bit_of(Attribute::channel);

double determinant_of(const AssemblyCopy& copy) {
    const DVec3 x = to_double(copy.x), y = to_double(copy.y), z = to_double(copy.z);
    return (x.x * (y.y * z.z - y.z * z.y) - y.x * (x.y * z.z - x.z * z.y)) + z.x * (x.y * y.z - x.z * y.y);
}

Status check_surface(const AssemblySurface& surface) {
    DRFT_TRY(check_finite("color", surface.color));
    DRFT_TRY(check_finite("emissive", surface.emissive));
    DRFT_TRY(check_finite("specular", surface.specular));
    DRFT_TRY(check_finite("emissiveColor", surface.emissive_color));
    DRFT_TRY(check_finite("roughness", surface.roughness));
    DRFT_TRY(check_finite("grain", surface.grain));
    DRFT_TRY(check_finite("relief", surface.relief));
    DRFT_TRY(check_finite("layer", surface.layer));
    if (!check_layers({&surface.layer, 1}))
        return malformed("layer: %g is not a whole number from 0 up", double{surface.layer});
    return {};
}

Status check_copy(const AssemblyCopy& copy, std::size_t surface_count, const Counts& counts) {
    DRFT_TRY(check_mesh_ordinal("piece", copy.piece, counts));
    if (copy.surface >= surface_count)
        return malformed("surface: there is no surface %u, as the count is %zu", copy.surface, surface_count);
    const Vec3 transform[] = {copy.x, copy.y, copy.z, copy.translation}, uv_scale[] = {copy.u_scale, copy.v_scale};
    DRFT_TRY(check_finite("transform", transform));
    DRFT_TRY(check_finite("uvScale", uv_scale));
    DRFT_TRY(check_finite("uvOffset", copy.uv_offset));
    if (std::abs(determinant_of(copy)) < 1e-12) return malformed("transform: it flattens the piece");
    return {};
}

double length_or_one(DVec3 v) {
    const double length = hypotenuse(v);
    return length > 0 ? length : 1;
}

struct Basis {
    DVec3 operator()(DVec3 v) const { return (x * v.x + y * v.y) + z * v.z; }
    Vec3 unit(DVec3 v) const {
        const DVec3 transformed = (*this)(v);
        return to_float(transformed / length_or_one(transformed));
    }
    DVec3 x, y, z;
};

float stretched(float coordinate, Vec3 scale, DVec3 along, float offset) {
    return static_cast<float>(coordinate * hypotenuse(to_double(scale) * along / length_or_one(along)) + offset);
}

/// Writes one copy after another.
class Expansion {
public:
    Expansion(const MeshSize& size, std::span<float> memory) : layout_(size, memory) {}

    const Mesh& mesh() const { return layout_.mesh(); }

    void append(const AssemblyCopy& copy, const AssemblySurface& surface, const Mesh& piece) {
        count_ = piece.positions.size();
        const double determinant = determinant_of(copy);
        append_shape(copy, piece, determinant);
        append_surface(surface);
        append_indices(piece.indices, determinant < 0);
        first_vertex_ += count_;
    }

private:
    /// This copy's part of an array, or nothing if the array is absent.
    template <class T>
    std::span<T> part(Attribute attribute) const {
        const auto all = layout_.floats(attribute);
        if (all.empty()) return {};
        return {reinterpret_cast<T*>(all.data() + first_vertex_ * width_of(attribute)),
                count_ * width_of(attribute) * sizeof(float[1]) / sizeof(T)};
    }

    void append_shape(const AssemblyCopy& copy, const Mesh& piece, double determinant) const {
        const Basis forward = {to_double(copy.x), to_double(copy.y), to_double(copy.z)};
        const Basis for_normals = {cross(forward.y, forward.z) / determinant, cross(forward.z, forward.x) / determinant,
                                   cross(forward.x, forward.y) / determinant};
        const auto positions = part<Vec3>(Attribute::positions), normals = part<Vec3>(Attribute::normals);
        const auto tangents = part<Vec4>(Attribute::tangents), channel = part<Vec4>(Attribute::channel);
        const auto uvs = part<Vec2>(Attribute::uvs);
        for (std::size_t i = 0; i < count_; ++i) {
            const DVec3 normal = to_double(piece.normals[i]);
            positions[i] = to_float(forward(to_double(piece.positions[i])) + to_double(copy.translation));
            normals[i] = for_normals.unit(normal);
            if (!channel.empty()) channel[i] = piece.channel[i];
            if (tangents.empty()) continue;

            const auto [x, y, z, w] = piece.tangents[i];
            const DVec3 tangent = {x, y, z};
            const Vec3 transformed = forward.unit(tangent);
            tangents[i] = {transformed.x, transformed.y, transformed.z, determinant < 0 ? -w : w};
            if (!uvs.empty())
                uvs[i] = {
                    stretched(piece.uvs[i].x, copy.u_scale, tangent, copy.uv_offset.x),
                    stretched(piece.uvs[i].y, copy.v_scale, cross(normal, tangent) * double{w}, copy.uv_offset.y)};
        }
    }

    void append_surface(const AssemblySurface& surface) const {
        const auto fill = [&](Attribute attribute, const auto& value) {
            if (const auto out = part<float>(attribute); !out.empty())
                fill_repeated(out, view_as<float>(std::span(&value, 1)));
        };
        fill(Attribute::colors, surface.color);
        fill(Attribute::emissive, surface.emissive);
        fill(Attribute::specular, surface.specular);
        fill(Attribute::emissive_color, surface.emissive_color);
        fill(Attribute::roughness, surface.roughness);
        fill(Attribute::grain, surface.grain);
        fill(Attribute::relief, surface.relief);
        fill(Attribute::layers, surface.layer);
    }

    void append_indices(std::span<const std::uint32_t> indices, bool mirrored) {
        const auto out = layout_.indices().subspan(first_index_, indices.size());
        const auto base = static_cast<std::uint32_t>(first_vertex_);
        std::size_t i = 0;
        for (; i + 3 <= indices.size(); i += 3) {
            out[i] = base + indices[i];
            out[i + 1] = base + indices[i + (mirrored ? 2 : 1)];
            out[i + 2] = base + indices[i + (mirrored ? 1 : 2)];
        }
        for (; i < indices.size(); ++i) out[i] = 0;
        first_index_ += indices.size();
    }

    MeshLayout layout_;
    std::size_t first_vertex_ = 0, first_index_ = 0, count_ = 0;
};

/// Whether the arrays that an expansion reads hold a value for each vertex.
bool is_whole(const Mesh& piece) {
    const std::size_t count = piece.positions.size();
    const auto fits = [&](std::size_t size) { return size == 0 || size == count; };
    return piece.normals.size() == count && fits(piece.uvs.size()) && fits(piece.tangents.size()) &&
           fits(piece.channel.size());
}

Mesh expand_checked(const Assembly& assembly, PieceLookup pieces, const MeshSize& size, std::span<float> memory) {
    Expansion expansion(size, memory);
    for (const AssemblyCopy& copy : assembly.copies)
        expansion.append(copy, assembly.surfaces[copy.surface], *pieces(copy.piece));
    return expansion.mesh();
}

} // namespace

Result<Assembly> read_assembly(Input in, const ReadContext& context) {
    Assembly assembly;
    in.read(assembly.attributes);
    in.section("surfaces");
    in.array(assembly.surfaces, in.read());
    in.section("copies");
    in.array(assembly.copies, in.read());
    DRFT_TRY(in.status());
    DRFT_TRY(check(assembly, context.counts));
    return assembly;
}

Status check(const Assembly& assembly, const Counts& counts) {
    const AttributeBits bits = assembly.attributes;
    if ((bits & ~assembly_attribute_bits) != 0)
        return malformed("attributes: an assembly cannot have bit %d",
                         std::countr_zero(bits & ~assembly_attribute_bits));
    if (has_attribute(bits, Attribute::layers) && !has_attribute(bits, Attribute::uvs))
        return malformed("attributes: layers are present without uvs");
    if (has_attribute(bits, Attribute::uvs) && !has_attribute(bits, Attribute::tangents))
        return malformed("attributes: uvs are present without tangents");
    for (std::size_t i = 0; i < assembly.surfaces.size(); ++i)
        DRFT_TRY(under(check_surface(assembly.surfaces[i]), "surfaces", i));
    for (std::size_t i = 0; i < assembly.copies.size(); ++i)
        DRFT_TRY(under(check_copy(assembly.copies[i], assembly.surfaces.size(), counts), "copies", i));
    return {};
}

void write(Output& out, const Assembly& assembly) {
    out.put_counts(assembly.attributes, assembly.surfaces.size());
    out.put_arrays(assembly.surfaces);
    out.put_counts(assembly.copies.size());
    out.put_arrays(assembly.copies);
}

Result<MeshSize> assembled_size(const Assembly& assembly,
                                FunctionRef<std::optional<MeshSize>(std::uint32_t)> piece_size) {
    std::uint64_t vertex_count = 0, index_count = 0;
    for (std::size_t i = 0; i < assembly.copies.size(); ++i) {
        const std::uint32_t ordinal = assembly.copies[i].piece;
        const std::optional<MeshSize> piece = piece_size(ordinal);
        if (!piece) return malformed("copies[%zu].piece: mesh %u is not a kit piece that comes earlier", i, ordinal);
        if (const AttributeBits lacking = assembly.attributes & bits_from_pieces & ~piece->attributes; lacking != 0)
            return malformed("copies[%zu].piece: mesh %u has no %s", i, ordinal,
                             name_of(static_cast<Attribute>(4 + std::countr_zero(lacking))));
        vertex_count += piece->vertex_count;
        index_count += piece->index_count;
        if (vertex_count > UINT32_MAX || index_count > UINT32_MAX)
            return Error(ErrorCode::limit_exceeded,
                         "copies: they expand past the limit of 2^32 - 1 vertices or indices");
    }
    return MeshSize{static_cast<std::uint32_t>(vertex_count), static_cast<std::uint32_t>(index_count),
                    assembly.attributes};
}

} // namespace format_detail

using namespace format_detail;

Result<MeshSize> expanded_size(const Assembly& assembly, PieceLookup pieces) {
    DRFT_TRY(check(assembly, {}));
    return assembled_size(assembly, [&](std::uint32_t ordinal) -> std::optional<MeshSize> {
        const Mesh* piece = pieces(ordinal);
        if (piece == nullptr || !is_whole(*piece)) return {};
        return piece->size();
    });
}

Result<Mesh> expand_into(const Assembly& assembly, PieceLookup pieces, std::span<float> memory) {
    DRFT_TRY_ASSIGN(const MeshSize size, expanded_size(assembly, pieces));
    if (memory.size_bytes() < size.decoded_bytes())
        return Error(ErrorCode::invalid_argument, "%zu bytes are too few for the expanded mesh", memory.size_bytes());
    return expand_checked(assembly, pieces, size, memory);
}

Result<OwnedMesh> expand(const Assembly& assembly, PieceLookup pieces, Allocator* allocator) {
    DRFT_TRY_ASSIGN(const MeshSize size, expanded_size(assembly, pieces));
    DRFT_TRY_ASSIGN(OwnedMesh owned, allocate_mesh(size, allocator));
    owned.mesh = expand_checked(assembly, pieces, size, owned.memory);
    return owned;
}

} // namespace drft
