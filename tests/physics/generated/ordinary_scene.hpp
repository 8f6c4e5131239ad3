#pragma once

#include <drft/collide/collider_set.hpp>
#include <drft/collide/heightfield.hpp>
#include <drft/collide/mass.hpp>

#include "physics/stage.hpp"

#include <optional>
#include <string>

namespace drft::test {

/// A closed room of loose and jointed bodies, under default options. Its seed decides the sizes, proportions, masses,
/// speeds, joints, step rate and kind of ground.
class OrdinaryScene {
public:
    /// `dressed` gives the same scene materials, locked axes, joints with friction, and maybe a room that travels.
    explicit OrdinaryScene(std::uint64_t seed, bool dressed = false);

    /// Runs it, and says which of the things that must always hold did not; nothing if all did.
    std::string find_fault();
    std::string description() const;

    Stage stage;
    double seconds = 0;

private:
    struct Prop {
        BodyId id;
        MassProperties mass;
        /// In its frame: the middle of each part.
        std::vector<DVec3> middles;
        double thickness, reach;
    };
    struct Link {
        std::size_t a, b;
        DVec3 anchor_a, anchor_b;
    };

    double log_between(double low, double high);
    void build_room();
    std::vector<BodyPart> draw_parts(double size);
    std::size_t add_prop(const std::vector<BodyPart>& parts, BodyOptions options);
    void add_chain(DVec3 middle, double span, const BodyOptions& options);

    BodyOptions room_options() const;
    void dress(BodyOptions& options);
    DVec3 travelled() const;
    double swing_time() const;
    void calm_chains();
    double energy() const;
    std::string find_escape() const;
    std::string find_gap() const;

    scenes::Random random_, dressing_;
    bool dressed_;
    /// Of a room of kinematic meshes. All that is checked is seen from the room.
    Vec3 room_velocity_;
    /// Metres: the size of a typical body, and half the room's width.
    double scale_ = 0, half_ = 0;
    double speed_ = 0;
    std::uint32_t ground_ = 0;
    /// Nothing in it rolls or swings, so it must come to sleep.
    bool settles_ = false;
    std::optional<TriangleMesh> floor_, walls_;
    std::optional<Heightfield> field_;
    std::optional<ColliderSet> set_;
    std::vector<Prop> props_;
    std::vector<Link> links_;
};

} // namespace drft::test
