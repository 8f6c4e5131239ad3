#pragma once

#include "physics/character/character_data.hpp"

namespace drft::physics_detail {

/// What a character and the body under it do to each other in one move.
class GroundBody {
public:
    /// It must be the footing's.
    GroundBody(const CharacterData& character, const BodyState& body, double seconds)
        : character_(character), body_(body), seconds_(seconds) {}

    /// How far the character goes with it, since it last stood there.
    DVec3 carry() const;

    /// The share, up to 1, that the character takes on of the `slip` by which the ground outruns it.
    double grip(DVec3 slip) const;
    /// The share of that slip which the body keeps, once the character has taken `grip` of it.
    double kept_after(double grip) const;

    /// Newtons: the most that the character presses on it with, under that gravity.
    double full_load(double gravity) const;
    /// What it presses with next, after `load`, if the point under it has accelerated downward by `sinking`.
    double next_load(double load, double gravity, double sinking) const;

private:
    const CharacterData& character_;
    const BodyState& body_;
    double seconds_;
};

} // namespace drft::physics_detail
