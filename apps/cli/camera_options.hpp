#pragma once

#include "base/internal/try.hpp"
#include "command.hpp"

#include <drft/base/math.hpp>

#include <array>
#include <optional>

namespace drft::cli {

/// An option of `Count` numbers, which `take` may still refuse.
template <std::size_t Count, class Take>
Parameter numbers(std::string names, std::string value_name, char separator, std::string help, Take take) {
    return {std::move(names), std::move(value_name), std::move(help), [=](std::string_view text) -> Status {
                std::array<double, Count> values;
                DRFT_TRY(read_numbers(text, separator, values));
                return std::apply(take, values);
            }};
}

/// The options that place a camera.
struct CameraOptions {
    Parameter from_option() { return point("--from", "Where the camera is (default: it frames the model)", from); }
    Parameter to_option() { return point("--to", "What it looks at", to); }

    Status check() const {
        if (from.has_value() != to.has_value())
            return Error(ErrorCode::invalid_argument, "a camera needs both --from and --to");
        if (from && from == to) return Error(ErrorCode::invalid_argument, "--from and --to are the same point");
        return {};
    }

    static Parameter point(const char* name, const char* help, std::optional<DVec3>& target) {
        return numbers<3>(name, "X,Y,Z", ',', help, [&target](double x, double y, double z) {
            target = DVec3{x, y, z};
            return Status();
        });
    }

    std::optional<DVec3> from, to;
};

} // namespace drft::cli
