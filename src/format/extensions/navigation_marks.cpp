#include "format/internal/navigation_marks.hpp"

#include "format/container/faults.hpp"

namespace drft::format_detail {

Status check_marks(std::span<const NavigationMarks> records) {
    DRFT_TRY(check_length("marks", records.size(), 1));
    return check_each("marks", records, [](const NavigationMarks& marks) -> Status {
        if (marks.areas.size() > NavigationMarks::max_areas)
            return malformed("areas: there are %zu, and may be %zu", marks.areas.size(), NavigationMarks::max_areas);
        DRFT_TRY(check_each("areas", marks.areas, [](const NavigationMarks::Area& area) {
            return area.cost > 0 ? Status() : malformed("cost: it is not above 0");
        }));
        DRFT_TRY(check_each("links", marks.links, [&](const NavigationMarks::Link& link) -> Status {
            if (link.area > marks.areas.size()) return malformed("area: there is no area %u", link.area);
            DRFT_TRY(check_finite("from", link.from));
            return check_finite("to", link.to);
        }));
        return check_each("blockers", marks.blockers, [](const NavigationMarks::Blocker& blocker) -> Status {
            DRFT_TRY(check_finite("position", blocker.position));
            DRFT_TRY(check_finite("rotation", blocker.rotation));
            DRFT_TRY(check_finite("halfExtents", blocker.half_extents));
            return max_component(-blocker.half_extents) <= 0 ? Status() : malformed("halfExtents: one is negative");
        });
    });
}

} // namespace drft::format_detail
