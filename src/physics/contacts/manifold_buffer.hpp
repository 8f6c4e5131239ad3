#pragma once

#include "physics/world/world.hpp"

namespace drft::physics_detail {

/// The manifolds of one or more pairs. When it is full, the shallower of the two that are most alike goes, so that
/// what is kept stays spread over the body.
class ManifoldBuffer {
public:
    /// What a manifold is between; see Contact.
    struct Source {
        static Source of_children(std::uint32_t pair, std::size_t of_a, std::size_t of_b) {
            return {
                of_a << 16 | of_b, pair, no_index, {static_cast<std::uint8_t>(of_a), static_cast<std::uint8_t>(of_b)}};
        }

        std::uint64_t parts;
        std::uint32_t pair, collider;
        std::uint8_t children[2];
    };
    struct Item : Source {
        /// Its offsets are from A's centre.
        Manifold manifold;
        float separation;
    };

    ManifoldBuffer() {} // NOLINT(modernize-use-equals-default): leaves the items unwritten

    /// `origin` is that of the manifold's offsets, from A's centre.
    void add(const Source& source, const Manifold& manifold, Vec3 origin);
    /// Adds those of a child at a pose with the fixed bodies of those pairs that are `wanted`, all together, so that
    /// the seams between them make no contacts. `centre` is its body's.
    void add_fixed(const World& world, const Body& body, std::size_t child, const Pose& pose, DVec3 centre,
                   std::span<const std::uint32_t> pairs, FunctionRef<bool(const Pair&)> wanted);

    std::span<const Item> items() const { return {items_, count_}; }
    std::size_t count_for(std::uint32_t pair) const {
        return static_cast<std::size_t>(std::ranges::count(items(), pair, &Item::pair));
    }

private:
    std::size_t count_ = 0;
    union {
        Item items_[Pair::max_contacts + 1];
    };
};

/// With no forces yet.
Contact make_contact(const World& world, const Pair& pair, const ManifoldBuffer::Item& item);

/// Whether a pair has room for so many contacts. If not, it asks for it.
inline bool has_capacity(Pair& pair, std::size_t count) {
    if (count <= std::size_t{1} << pair.size_class) return true;
    pair.wanted_contacts = static_cast<std::uint8_t>(count);
    return false;
}

// speculative.cpp. Each follows the narrow phase of the same pairs.
/// Turns the contact of two balls that are about to meet to where they will, since a glancing blow depends on that.
void aim_at_impact(World& world, Pair& pair);
/// Widens the gap of each point that the solver's straight line would close, though its circle never does.
void spare_passing_points(World& world, const Pair& pair);
void speculate_pair(World& world, std::uint32_t index);
void speculate_with_fixed(World& world, std::span<const std::uint32_t> pairs);

} // namespace drft::physics_detail
