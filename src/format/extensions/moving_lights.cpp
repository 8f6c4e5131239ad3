#include "format/internal/moving_lights.hpp"

#include <algorithm>

namespace drft::format_detail {

Result<MovingLights> read_moving_lights(Bytes payload) {
    Input in(payload);
    DRFT_TRY(read_extension_version(in));
    const MovingLights moving = {in.read()};
    DRFT_TRY(in.status());
    return moving;
}

void write(Output& out, const MovingLights& moving) {
    out.put(extension_version, moving.count);
}

std::span<const Light> moving_lights(Bytes payload, std::span<const Light> lights) {
    const Result<MovingLights> moving = read_moving_lights(payload);
    return lights.first(moving ? std::min<std::size_t>(moving->count, lights.size()) : 0);
}

} // namespace drft::format_detail
