#pragma once

#include <drft/format/chunk.hpp>

#include "format/internal/material_records.hpp"
#include "load/residency/materials.hpp"

#include <optional>

namespace drft::load_detail {

/// A file's xMAT, checked. Without one no mesh has such a material, and all are triangles.
class PbrMaterials {
public:
    explicit PbrMaterials(Allocator* allocator) : variant_names_(allocator) {}

    /// It borrows the payload, and records in `usages` how the images are sampled. An error leaves it empty.
    Status read(Bytes payload, const Manifest& manifest, format_detail::Arena& arena, std::span<ImageUsage> usages);

    /// The mesh's own, or the one that a variant puts in its place. Null if it has none.
    const PbrMaterial* of(std::uint32_t mesh, std::optional<std::uint32_t> variant = {}) const;
    Topology topology_of(std::uint32_t mesh) const;
    /// The ordinals that the mesh samples under any variant.
    void for_each_texture(std::uint32_t mesh, FunctionRef<void(std::uint32_t)> visit) const;
    std::span<const std::string_view> variant_names() const { return variant_names_; }

private:
    format_detail::MaterialTable table_;
    Array<std::string_view> variant_names_;
};

} // namespace drft::load_detail
