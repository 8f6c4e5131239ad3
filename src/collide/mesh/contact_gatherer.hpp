#pragma once

#include <drft/collide/surface.hpp>

#include "collide/internal/narrow_phase.hpp"

#include <span>

namespace drft::collide_detail {

struct Facet;
struct ShapeOnSurface;

/// The contacts of one shape with all the static things round it, taken together.
///
/// Alone, a triangle or a box cannot tell that its edge lies flush with a neighbour's face, and pushes back on a
/// shape that slides toward it. Here such a contact gives way to the face, whatever the two belong to: one mesh,
/// meshes that were loaded apart, or convex colliders. Add things in an order that does not depend on history.
///
/// Uneven ground under a flat face gives several manifolds with one tag and one normal, and a point may pass from one
/// to another between steps. It keeps its id, so match points across all of a tag's manifolds.
class ContactGatherer {
public:
    /// Manifolds that are kept. Of more, the outermost in each direction stay, and then the deepest.
    static constexpr std::size_t max_manifolds = 24;

    struct Contact {
        /// From the shape to the obstacle; its origin is the shape's position.
        Manifold manifold;
        std::uint64_t tag;
    };

    /// The shape is not empty and outlives this; the pose is finite.
    ContactGatherer(const ConvexShape& shape, const Pose& pose, float margin);

    /// Contacts with triangles of different kinds are then not merged. It is borrowed.
    void keep_apart(FunctionRef<std::uint32_t(std::uint64_t tag, std::uint32_t triangle)> kind_of) {
        kind_of_ = kind_of;
    }
    /// In the world: all that is within the margin of the shape.
    DAabb reach() const;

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
        float separation;   ///< Of the deepest point.
        std::uint32_t draw; ///< A scattered number that lasts from step to step, to choose among equals by.
        bool on_face;       ///< The normal is that of one of the piece's faces.
        bool merged;        ///< It has points from other pieces too.
    };
    static constexpr std::size_t capacity = 2 * max_manifolds;

    /// A triangle that is inside the shape, and whose shortest way out is not by its front.
    struct Intrusion {
        std::uint64_t tag;
        Vec3 corners[3], normal;
        std::uint32_t triangle;
        float depth; ///< By that shortest way.
        bool at_convex_edge, centre_behind;
    };

    void add_fine_surface(std::uint64_t tag, Surface surface, const ShapeOnSurface& placed);
    void add_triangle(std::uint64_t tag, const Triangle& triangle, const ShapeOnSurface& placed);
    void add_front(std::uint64_t tag, const Triangle& triangle, const Facet& facet);
    Candidate& next_candidate(std::uint64_t tag, const ConvexView& piece, std::uint32_t triangle);
    void accept(Candidate& candidate);
    bool press_along(Vec3 normal, Candidate& candidate) const;

    bool is_squeezed_into(const Facet& facet) const;
    void note(const Intrusion& intrusion);
    void expel_intrusions();
    void expel(const Intrusion& intrusion);

    bool gives_way(const Candidate& candidate, const Candidate& shield) const;
    bool merge_into_kept(const Candidate& candidate, std::size_t kept);
    void sort(float face_lead);
    void consolidate();
    void keep_most_needed();

    const ConvexShape& shape_;
    Pose pose_;
    ConvexView view_;
    FunctionRef<std::uint32_t(std::uint64_t, std::uint32_t)> kind_of_;
    Vec3 centre_;
    float margin_, size_;
    /// Metres by which something may stand out from a face and still be flush with it.
    float flush_tolerance_;
    /// Metres. Sunk no deeper than this below a triangle's plane, the shape may be resting on it.
    float resting_depth_;
    /// How deep a one-sided triangle's convex edge has come in from behind, where it makes no contact.
    float back_edge_depth_ = 0;
    /// How many obstacles have made a contact, and the last that did.
    std::uint32_t obstacle_count_ = 0;
    std::uint64_t last_tag_ = 0;
    unsigned noted_ = 0; ///< A bit for each of the intrusions that is in use.
    std::size_t count_ = 0;
    std::uint8_t order_[capacity]; ///< A permutation of the slots; the first `count_` are in use.
    union {
        Candidate candidates_[capacity];
    };
    union {
        /// The deepest that faces each of six ways with the centre in front, and then with it behind.
        Intrusion intrusions_[12];
    };
};

} // namespace drft::collide_detail
