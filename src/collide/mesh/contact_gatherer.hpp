#pragma once

#include <drft/collide/surface.hpp>

#include "collide/internal/narrow_phase.hpp"

#include <span>

namespace drft::collide_detail {

struct Facet;

/// The contacts of one shape with all the static things round it, taken together.
///
/// Alone, a triangle or a box cannot tell that its edge lies flush with a neighbour's face, and pushes back on a
/// shape that slides toward it. Here such a contact gives way to the face, whatever the two belong to: one mesh,
/// meshes that were loaded apart, or convex colliders. Add things in an order that does not depend on history.
class ContactGatherer {
public:
    /// Manifolds that are kept; beyond that, the shallowest go.
    static constexpr std::size_t max_manifolds = 24;

    struct Contact {
        /// From the shape to the obstacle; its origin is the shape's position.
        Manifold manifold;
        std::uint64_t tag;
    };

    /// The shape is not empty and outlives this; the pose is finite.
    ContactGatherer(const ConvexShape& shape, const Pose& pose, float margin);

    /// `tag` names the obstacle: only contacts with equal tags are merged, and ties go to the lower.
    void add(std::uint64_t tag, Surface surface, const Pose& surface_pose);
    /// The view's origin is the shape's position. What it borrows must outlive this.
    void add(std::uint64_t tag, const ConvexView& obstacle, AxisCache* cache = nullptr);

    /// Returns how many contacts there are. They are then read deepest first.
    std::size_t finish();
    const Contact& operator[](std::size_t index) const { return candidates_[order_[index]]; }

private:
    struct Candidate : Contact {
        void measure();

        ConvexView piece;
        float separation; ///< Of the deepest point.
        bool on_face;     ///< The normal is that of one of the piece's faces.
        bool merged;      ///< It has points from other pieces too.
    };
    static constexpr std::size_t capacity = 2 * max_manifolds;

    void add_triangle(std::uint64_t tag, const Triangle& triangle, const Facet& facet);
    Candidate& next_candidate(std::uint64_t tag, const ConvexView& piece, std::uint32_t triangle);
    void accept(Candidate& candidate);
    bool press_along(Vec3 normal, Candidate& candidate) const;
    bool gives_way(const Candidate& candidate, const Candidate& shield) const;
    void sort(float face_lead);
    void consolidate();

    const ConvexShape& shape_;
    Pose pose_;
    ConvexView view_;
    Vec3 centre_;
    float margin_;
    std::size_t count_ = 0;
    std::uint8_t order_[capacity]; ///< A permutation of the slots; the first `count_` are in use.
    union {
        Candidate candidates_[capacity];
    };
};

} // namespace drft::collide_detail
