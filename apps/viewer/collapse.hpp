#pragma once

#include <drft/world/ragdoll.hpp>

#include <memory>
#include <vector>

namespace drft::viewer {

/// A file's own character, let fall as a ragdoll on a floor of its own.
class Collapse {
public:
    /// It leaves the clip at that time, with the clip's speed.
    static Result<std::unique_ptr<Collapse>> start(Bytes file, std::optional<std::uint32_t> clip, double seconds,
                                                   double floor_height);

    /// Runs the ticks that are due. False once it lies still.
    Result<bool> advance(double seconds);
    std::span<const Mat4> matrices() const { return posed_; }

private:
    std::optional<PhysicsWorld> world_;
    std::optional<Ragdoll> ragdoll_;
    std::vector<Mat4> last_animated_;
    Array<Mat4> posed_;
    double unstepped_seconds_ = 0;
};

} // namespace drft::viewer
