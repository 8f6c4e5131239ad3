#pragma once

#include <drft/base/math.hpp>

#include <cstdint>
#include <memory>
#include <span>

namespace drft::bench {

inline constexpr std::size_t region_boxes = 5000;

/// One library's set of static boxes, which come and go a region at a time.
class BroadPhase {
public:
    virtual ~BroadPhase() = default;
    /// These two include all the work that the library defers.
    virtual void add(std::size_t region) = 0;
    virtual void remove(std::size_t region) = 0;
    /// The library's full optimisation, if it has one.
    virtual void optimise() {}
    virtual std::uint64_t count_overlaps(std::span<const Aabb> queries) = 0;
};

/// Each borrows `boxes`, which holds the regions one after another.
std::unique_ptr<BroadPhase> make_bullet(std::span<const Aabb> boxes);
std::unique_ptr<BroadPhase> make_jolt(std::span<const Aabb> boxes);

} // namespace drft::bench
