#pragma once

#include "format/internal/scene_records.hpp"

namespace drft::format_detail {

/// xWAY has one: what was authored on top of the navigation mesh. It is read and written as the records of
/// scene_records.hpp are, and docs/format/world-chunks.md specifies it.
struct NavigationMarks {
    static constexpr FourCc code = "xWAY";
    static constexpr ChunkPlace place = ChunkPlace::before_meshes;
    /// Plain ground is area 0 and is not listed. Recast has six bits for an area, and the bake needs two of them.
    static constexpr std::size_t max_areas = 15;

    struct Area {
        std::string_view name = {};
        float cost = 1; ///< Of a metre. It may be infinite.
    };
    struct Link {
        std::string_view name = {};
        Vec3 from = {}, to = {};
        std::uint32_t area = 0;
        std::uint32_t one_way = 0;
    };
    struct Blocker {
        std::string_view name = {};
        Vec3 position = {};
        Quat rotation = {};
        Vec3 half_extents = {};
    };

    std::span<const Area> areas = {};
    std::span<const Link> links = {};
    std::span<const Blocker> blockers = {};
};

/// Gives the first number that is out of range, as a shared check's error.
Status check_marks(std::span<const NavigationMarks> records);

} // namespace drft::format_detail
