#pragma once

#include <drft/base/array.hpp>
#include <drft/format/motion.hpp>

namespace drft::viewer {

/// A .drft file of a wooden figure, 1.8 m tall, that stands on the origin and faces +Z. Its joints are "hips", "chest"
/// and "head", then for the left and the right "upper arm", "forearm", "thigh", "shin" and "foot", as in "shin left".
Result<Array<std::byte>> write_mannequin(std::span<const Clip> clips = {});

} // namespace drft::viewer
