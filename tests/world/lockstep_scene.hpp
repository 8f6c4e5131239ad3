#pragma once

#include <drft/world/streamed_world.hpp>

#include "tests/load/hamlet.hpp"

namespace drft::test {

/// A hash of bodies that tumble and characters that follow paths and cast rays across the hamlet, in lockstep.
std::uint64_t play_in_lockstep(RangeSource& source, const PagerOptions& paging);
inline constexpr std::uint64_t lockstep_hash = 11767963381225549011U;

} // namespace drft::test
