#pragma once

#include <drft/import/scene.hpp>

#include "base/internal/decode_budget.hpp"
#include "format/internal/scene_records.hpp"
#include "import/internal/reader.hpp"

#include <new>
#include <set>

namespace drft::bake_detail {

using format_detail::CameraRecord;
using format_detail::ClipRecord;
using format_detail::MorphRecord;
using format_detail::OriginRecord;
using format_detail::PlacementRecord;
using format_detail::RigRecord;

/// The services that any step of an export may use. No step's results go through it.
struct ExportContext {
    const Limits& limits;
    DecodeBudget budget;
    std::set<std::string> dropped = {};
    format_detail::Arena arena{nullptr}; ///< Holds the records that were read.

    /// None, with a note, if their chunk cannot be read.
    template <class Record>
    std::span<const Record> records(const Asset& asset) {
        for (const ExtensionChunk& chunk : asset.extensions) {
            if (chunk.code != Record::code || chunk.parts.size() != 1) continue;
            const Result<std::span<const Record>> read = format_detail::read_records<Record>(chunk.parts[0], arena);
            if (read) return *read;
            if (read.error().code() == ErrorCode::out_of_memory) throw std::bad_alloc();
            dropped.insert(read.error().within("the chunk %.4s", Record::code.letters).message());
        }
        return {};
    }
};

/// Clamps to the range from 0 to 1, and gives 0 for NaN.
inline float saturate(float value) {
    return value > 1 ? 1 : value > 0 ? value : 0;
}
inline Vec3 saturate(Vec3 color) {
    return {saturate(color.x), saturate(color.y), saturate(color.z)};
}

} // namespace drft::bake_detail
