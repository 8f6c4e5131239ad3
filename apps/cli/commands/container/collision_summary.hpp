#pragma once

#include <drft/collide/triangle_mesh.hpp>

#include "base/internal/try.hpp"
#include "format/internal/extension_faults.hpp"

#include <algorithm>
#include <map>

namespace drft::cli {

/// A `CollisionVerifier` for one file. Format may not use collide, so the two meet here. A shared prototype is read
/// once, however many meshes place it.
class CollisionSummariser {
public:
    Result<TriangleMesh> open(Bytes payload, format_detail::PrototypeFinder find) {
        return TriangleMesh::open(payload, nullptr, [&](std::uint32_t ordinal) -> const TriangleMesh* {
            const std::optional<Bytes> bytes = find ? find(ordinal) : std::nullopt;
            if (!bytes) return nullptr;
            if (!shared_.contains(bytes->data())) shared_.emplace(bytes->data(), TriangleMesh::open(*bytes));
            const Result<TriangleMesh>& prototype = shared_.at(bytes->data());
            if (prototype) material_counts_.try_emplace(prototype->bytes().data());
            return prototype ? &*prototype : nullptr;
        });
    }

    Result<format_detail::CollisionSummary> operator()(Bytes payload, format_detail::PrototypeFinder find) {
        DRFT_TRY_ASSIGN(const TriangleMesh mesh, open(payload, find));
        if (mesh.instance_count() == 0) return format_detail::CollisionSummary{mesh.bounds(), count_materials(mesh)};
        if (!find) return Error(ErrorCode::malformed, "it has instances, which only an xCOL may");
        format_detail::CollisionSummary summary = {mesh.bounds()};
        for (const TriangleMesh& prototype : mesh.prototypes())
            summary.material_count = std::max(summary.material_count, count_materials(prototype));
        return summary;
    }

private:
    std::uint32_t count_materials(const TriangleMesh& plain) {
        const auto known = material_counts_.find(plain.bytes().data());
        if (known != material_counts_.end() && known->second) return *known->second;
        std::uint32_t count = 0;
        for (std::uint32_t i = 0; i < plain.triangle_count(); ++i)
            if (plain.material(i) != format_detail::CollisionSummary::no_material)
                count = std::max(count, plain.material(i) + 1U);
        if (known != material_counts_.end()) known->second = count;
        return count;
    }

    std::map<const std::byte*, Result<TriangleMesh>> shared_;                  ///< By payload.
    std::map<const std::byte*, std::optional<std::uint32_t>> material_counts_; ///< Of those, by their bytes.
};

} // namespace drft::cli
