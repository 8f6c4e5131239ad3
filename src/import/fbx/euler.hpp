#pragma once

#include <drft/base/math.hpp>

#include <cstdint>

namespace drft::import_detail::fbx {

/// The axes in the order in which they turn, numbered as the file numbers them.
enum class RotationOrder : std::uint8_t { xyz, xzy, yzx, yxz, zxy, zyx };

/// The angles are about X, Y and Z whatever the order.
DQuat from_euler(DVec3 degrees, RotationOrder order = RotationOrder::xyz);
/// The middle turn is within 90 degrees of zero.
DVec3 to_euler(DQuat rotation, RotationOrder order);
/// That share of the turn, the short way round.
DQuat scale_angle(DQuat rotation, double share);

} // namespace drft::import_detail::fbx
