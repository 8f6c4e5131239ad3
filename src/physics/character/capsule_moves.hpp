#pragma once

#include "physics/character/character_data.hpp"

namespace drft::physics_detail {

/// Metres that the capsule keeps from what it touches.
inline constexpr double character_skin = 0.001;

/// Where a cast left the capsule, a skin short of what it met.
struct Touch {
    /// Of the cast.
    double fraction;
    DVec3 normal, point;
    BodyId body;
    MaterialId material;
};

/// The surfaces that a move has met, each as a direction that it may not go against.
class Barriers {
public:
    static constexpr std::size_t max_touches = 5;

    /// `normal` is of unit length.
    void add(DVec3 normal) { normals_[count_++] = normal; }
    /// The nearest vector that goes against none.
    DVec3 clip(DVec3 wanted) const;

private:
    DVec3 normals_[2 * max_touches];
    std::size_t count_ = 0;
};

/// A move that has slid along what it met.
struct Slide {
    DVec3 position;
    Barriers barriers = {};
    /// Those that turned it aside.
    Touch touches[Barriers::max_touches] = {};
    std::size_t touch_count = 0;
    /// The share of a flight that was left when it came down on ground.
    double left_on_landing = 0;

    std::span<const Touch> met() const { return {touches, touch_count}; }
};

struct Landing {
    DVec3 position;
    Footing footing;
};

/// Where the capsule is once it is as clear of things as it can get.
struct Clearing {
    DVec3 position;
    /// As in CharacterData.
    BodyId crusher = {};
    DVec3 crush_direction = {};
};

/// Ways to move a character's capsule. They change neither it nor the world.
class CapsuleMoves {
public:
    CapsuleMoves(const CharacterData& character, const PhysicsWorld& world, BodyPredicate accept);

    Quat rotation() const { return rotation_; }
    /// Slides along whatever it meets of what is `in_the_way`.
    Slide shove(DVec3 from, DVec3 delta, BodyPredicate in_the_way = {}) const;
    /// Likewise, but it climbs no steep slope, and ends where it comes down on ground.
    Slide fly(DVec3 from, DVec3 delta) const;
    /// Goes by the level vector `stride`, rising and falling with the ground, whose normal is at first `ground`.
    Slide walk(DVec3 from, DVec3 stride, DVec3 ground) const;
    /// Goes by `stride` at step height and comes down on a top that is no more than that above the footing. It may
    /// go up to a radius further to reach that top.
    std::optional<Slide> step(DVec3 from, DVec3 stride) const;
    /// What is within `reach` below, and where the capsule would rest on it. `stride` is the walk that has just been
    /// made, if any.
    std::optional<Landing> find_ground(DVec3 from, double reach, DVec3 stride) const;
    /// A position near `from` that is clear of what the capsule overlaps there.
    Clearing freed(DVec3 from) const;
    /// Likewise for a character that is being crushed. The shortest way out may by now be through the crusher, so it
    /// takes only a short step, and none against the way that it was first pushed.
    Clearing eased_out(DVec3 from, double seconds) const;

    bool is_in_the_way(BodyId body) const;
    /// Whether it could rise so far.
    bool has_headroom(double height) const;
    /// Whether a body is dynamic, lighter than the character, and not that of another.
    bool is_light(BodyId body) const;
    /// Whether a contact that is too steep to stand on is on the square, bevelled or rounded edge of a walkable top.
    bool is_rim(DVec3 point, DVec3 normal) const;

private:
    /// A place on a walkable surface.
    struct Top {
        DVec3 point, normal;
    };

    /// What the capsule overlaps or nearly touches, but for light bodies.
    struct Overlaps {
        struct Item {
            DVec3 outward;
            double depth;
            BodyId body;
            bool is_fixed;
        };
        /// Roughly the shortest move that leaves a skin to each.
        DVec3 way_out() const;
        std::span<Item> all() { return {items, count}; }

        Item items[8];
        std::size_t count = 0;
    };

    Overlaps overlaps_at(DVec3 position) const;
    std::optional<Touch> advance(DVec3& position, DVec3 delta) const;
    Slide slide(DVec3 from, DVec3 delta, bool flying) const;
    std::optional<Footing> stand_on(const Touch& touch, DVec3 position, DVec3 stride) const;
    /// The level direction into a surface.
    DVec3 inward_from(DVec3 normal) const;
    std::optional<Top> walkable_under(DVec3 from, double reach) const;
    /// The top that is `inset` metres inward of a contact, and near its height.
    std::optional<Top> top_at(DVec3 point, DVec3 normal, double inset) const;
    /// The top whose very edge a contact is on.
    std::optional<Top> top_beside(DVec3 point, DVec3 normal) const;

    const CharacterData& character_;
    const PhysicsWorld& world_;
    DVec3 up_;
    Quat rotation_;
    /// The caller's, and that of one shove.
    BodyPredicate accept_, in_the_way_;
    bool is_engulfed_;
};

} // namespace drft::physics_detail
