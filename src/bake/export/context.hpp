#pragma once

#include <drft/import/scene.hpp>

#include "base/internal/decode_budget.hpp"
#include "format/internal/material_records.hpp"
#include "import/internal/reader.hpp"

#include <new>
#include <set>

namespace drft::bake_detail {

using format_detail::CameraRecord;
using format_detail::ClipRecord;
using format_detail::LightNodeRecord;
using format_detail::MaterialTable;
using format_detail::MorphRecord;
using format_detail::OriginRecord;
using format_detail::PlacementRecord;
using format_detail::RigRecord;
using format_detail::VertexRecord;

/// The services that any step of an export may use. No step's results go through it.
struct ExportContext {
    const Limits& limits;
    DecodeBudget budget;
    std::set<std::string> dropped = {};
    format_detail::Arena arena{nullptr}; ///< Holds the records that were read.

    /// None, with a note, if their chunk cannot be read.
    template <class Record>
    std::span<const Record> records(const Asset& asset) {
        for (const ExtensionChunk& chunk : asset.extensions)
            if (const std::span<const Record> read = records<Record>(chunk); !read.empty()) return read;
        return {};
    }
    template <class Record>
    std::span<const Record> records(const ExtensionChunk& chunk) {
        if (chunk.code != Record::code || chunk.parts.size() != 1) return {};
        const Result<std::span<const Record>> read = format_detail::read_records<Record>(chunk.parts[0], arena);
        if (read) return *read;
        if (read.error().code() == ErrorCode::out_of_memory) throw std::bad_alloc();
        passes(Record::code, read.error());
        return {};
    }
    /// Whether a chunk has passed that check. If not, it is noted as dropped.
    bool passes(FourCc code, const Status& check) {
        if (!check) dropped.insert(check.error().within("the chunk %.4s", code.letters).message());
        return check.ok();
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
