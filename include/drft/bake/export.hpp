#pragma once

#include <drft/base/file.hpp>
#include <drft/base/limits.hpp>
#include <drft/base/result.hpp>
#include <drft/format/asset.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace drft {

struct ExportOptions {
    Limits limits = {};
};

struct ExportReport {
    std::uint64_t bytes = 0;
    /// What the file holds and the GLB does not, each safe to print.
    std::vector<std::string> dropped = {};
};

/// Writes an asset as binary glTF. Its meshes must be decoded, as `AssetFile` gives them by default.
Result<ExportReport> export_glb(const Asset& asset, ByteSink& sink, const ExportOptions& options = {});

} // namespace drft
