#pragma once

#include <drft/physics/body.hpp>

#include "physics/broadphase/body_tree.hpp"
#include "physics/world/shared.hpp"

#include <bit>
#include <optional>

namespace drft::physics_detail {

struct ChildShape {
    ConvexShape shape;
    /// In the body's frame, with a rotation of unit length.
    Pose pose;
    MaterialId material = MaterialId::none;
    /// In the body's frame: a point inside, how far the part reaches from it, and how far its nearest side is.
    DVec3 middle = {};
    float reach = 0, thickness = 0;
    /// Cubic metres; 0 in a fixed body.
    float volume = 0;
    /// How far its core reaches from its middle, and from the body's centre: what turning the body moves.
    float own_core_reach = 0, core_reach = 0;
    /// The widest gap across which its manifolds show all that may touch next. Four points speak for a flat face, but
    /// not for the corners of a hull, so a thin one is swept sooner.
    float lookahead = std::numeric_limits<float>::infinity();
    bool at_origin = false;

    BodyPart as_given() const { return {shape, pose, material}; }
};

/// A body's child shapes, which never change. Copies share them.
class Children {
public:
    static constexpr std::size_t max_count = 256;

    Children() = default;
    /// Nothing without memory.
    static std::optional<Children> make(Array<ChildShape> shapes);

    std::size_t size() const { return shapes_.size(); }
    bool empty() const { return shapes_.empty(); }
    const ChildShape* data() const { return shapes_.data(); }
    const ChildShape* begin() const { return data(); }
    const ChildShape* end() const { return data() + size(); }
    const ChildShape& operator[](std::size_t index) const { return shapes_[index]; }

    /// Over their bounds in the body's frame. Null for so few that it is quicker to try them all.
    const BodyTree* tree() const { return size() > most_without_tree ? &shared_->tree : nullptr; }

    /// Visits in order the numbers of those that may touch the box that `find_box` gives, in the body's frame.
    template <class FindBox, class Visit>
    void visit_near(FindBox find_box, Visit visit) const {
        if (size() <= most_without_tree) {
            for (std::size_t i = 0; i < size(); ++i) visit(i);
            return;
        }
        std::uint64_t found[max_count / 64] = {};
        visit_around(*tree(), rounded_out(find_box()),
                     [&](std::uint32_t child) { found[child / 64] |= std::uint64_t{1} << child % 64; });
        for (std::size_t word = 0; word < std::size(found); ++word)
            for (std::uint64_t rest = found[word]; rest != 0; rest &= rest - 1)
                visit(64 * word + static_cast<std::size_t>(std::countr_zero(rest)));
    }

private:
    static constexpr std::size_t most_without_tree = 4;
    struct Whole {
        Array<ChildShape> shapes;
        BodyTree tree;
    };

    std::span<const ChildShape> shapes_;
    Shared<Whole> shared_;
};

} // namespace drft::physics_detail
