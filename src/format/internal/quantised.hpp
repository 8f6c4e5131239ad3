#pragma once

#include <drft/format/mesh.hpp>

#include "format/mesh/array_kernels.hpp"

namespace drft::format_detail {

class Output;

enum class Encoding : std::uint8_t { raw, constant, range, octahedral, signed_octahedral };

/// What precedes each attribute of an MSHQ payload.
struct BlockHeader {
    Encoding encoding;
    std::uint8_t width;
    std::uint16_t reserved;
};

inline constexpr std::uint32_t short_indices_flag = 1;

/// How one array will be stored.
struct ArrayPlan {
    Encoding encoding = Encoding::raw;
    float low[4] = {}, high[4] = {};
    RangeCoding coding = {};
};

/// Of values that are not NaN. Where a limit is zero, it has the sign of the first zero.
ColumnRanges ordered_ranges(std::span<const float> values, std::uint32_t width);

/// Chooses the encodings of a checked mesh. `plans` has room for each attribute present.
Status plan_quantised(const Mesh& mesh, const ColumnRanges& position_ranges, const Quantisation& options,
                      ArrayPlan* plans);
void write_quantised(Output& out, const Mesh& mesh, const ArrayPlan* plans);

/// The format's length of a vector: JavaScript's Math.hypot, to the bit.
double hypotenuse(DVec3 v);

/// Lays a mesh's arrays out back to back in `memory`, which holds at least `size.decoded_bytes()`.
class MeshLayout {
public:
    MeshLayout(const MeshSize& size, std::span<float> memory);

    const Mesh& mesh() const { return mesh_; }
    /// Empty if it is absent.
    std::span<float> floats(Attribute attribute) const { return writable(mesh_.floats(attribute)); }
    std::span<std::uint32_t> indices() const { return writable(mesh_.indices); }

private:
    template <class T>
    static std::span<T> writable(std::span<const T> values) {
        return {const_cast<T*>(values.data()), values.size()};
    }

    Mesh mesh_;
};

/// An owner with memory for a mesh of that size, and no arrays yet.
Result<OwnedMesh> allocate_mesh(const MeshSize& size, Allocator* allocator);

/// Fills `out` with copies of `value`.
void fill_repeated(std::span<float> out, std::span<const float> value);

} // namespace drft::format_detail
