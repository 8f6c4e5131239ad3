#pragma once

#include "scenes/memory_backend.hpp"
#include "support/folders.hpp"
#include "support/model_file.hpp"

#include <drft/load/loader.hpp>

#include <algorithm>
#include <array>

namespace drft::test {

using Corners = std::vector<std::array<float, 3>>;

/// A loader on a back end in memory, reading a file's bytes.
struct Rig {
    explicit Rig(std::string bytes, const LoaderOptions& options = {}, const std::optional<Fit>& fit = {})
        : file(std::move(bytes)), source(bytes_of(file)), loader(must(Loader::create(backend, options))) {
        loader.load(source, fit);
    }

    /// Every corner of the parts, the outline apart, sorted.
    Corners corners() const {
        Corners all;
        for (const Part& part : loader.parts()) {
            for (std::size_t i = 0; i < part.index_count && part.kind == PartKind::mesh; ++i) {
                const Vec3 point = backend.corner<Vec3>(part, i);
                all.push_back({point.x, point.y, point.z});
            }
        }
        std::ranges::sort(all);
        return all;
    }

    std::string file;
    MemorySource source;
    scenes::MemoryBackend backend;
    Loader loader;
};

inline Corners corners_of(std::span<const AssetMesh> meshes) {
    Corners all;
    for (const AssetMesh& mesh : meshes) {
        for (const std::uint32_t index : mesh.arrays.indices) {
            const Vec3 point = mesh.arrays.positions[index];
            all.push_back({point.x, point.y, point.z});
        }
    }
    std::ranges::sort(all);
    return all;
}

} // namespace drft::test
