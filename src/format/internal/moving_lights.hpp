#pragma once

#include <drft/format/scene.hpp>

#include "format/internal/extensions.hpp"

namespace drft::format_detail {

/// xLIT: how many of the first lights of LITE move, and so are not summed into LVOL. With no xLIT, none does.
struct MovingLights {
    static constexpr FourCc code = "xLIT";

    std::uint32_t count = 0; ///< A file's may be more than it has.
};

Result<MovingLights> read_moving_lights(Bytes payload);
void write(Output& out, const MovingLights& moving);

/// Those of a file's lights that move; none if the payload is empty or cannot be read.
std::span<const Light> moving_lights(Bytes payload, std::span<const Light> lights);

} // namespace drft::format_detail
