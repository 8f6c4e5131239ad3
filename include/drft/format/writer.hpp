#pragma once

#include <drft/base/file.hpp>
#include <drft/base/limits.hpp>
#include <drft/format/asset.hpp>

#include <cstdint>

namespace drft {

class Tasks;

struct WriteOptions {
    bool quantise = false;          ///< Stores meshes as MSHQ, at about a third of the size.
    bool textures_first = false;    ///< Puts the images before the meshes.
    std::uint32_t splat_blocks = 0; ///< 0 derives it from the count.
    Limits limits = {};             ///< Only `max_json_depth` applies.
    Tasks* tasks = nullptr;         ///< Checks and quantises meshes. The bytes do not depend on it.
    Allocator* allocator = nullptr;
};

/// Writes a container and returns its length. The whole asset is checked before the first byte is written, and a
/// refusal names the value by its path in the JSON form, such as "meshes[2].indices". Bytes reach the sink in order,
/// on the calling thread, through a buffer of at most 1 MiB. An extension chunk of code "xSUM" is given the hashes of
/// this file's chunks, whatever it held.
Result<std::uint64_t> write_asset(const Asset& asset, ByteSink& sink, const WriteOptions& options = {});
/// The file appears whole or not at all.
Result<std::uint64_t> write_asset(const Asset& asset, const char* path, const WriteOptions& options = {});

} // namespace drft
