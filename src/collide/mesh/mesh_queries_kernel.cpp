#include "collide/mesh/mesh_queries.hpp"

#include "collide/mesh/tree_walk.hpp"

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

/// The corners of a packet's triangles, one triangle to a lane.
struct Corners {
    DRFT_INLINE explicit Corners(const Packet& packet) {
        if (packet.vertex_count() <= 16)
            load<2>(packet);
        else
            load<3>(packet);
    }

    template <std::size_t Groups>
    DRFT_INLINE void load(const Packet& packet) {
        const I32x8 vertices = load_widened<std::uint16_t, 8>(packet.corners);
        DRFT_UNROLL
        for (unsigned axis = 0; axis < 3; ++axis) {
            VertexValues values;
            DRFT_UNROLL
            for (std::size_t group = 0; group < Groups; ++group)
                values.groups[group] = F32x8::load(packet.coordinates(axis) + 8 * group);
            DRFT_UNROLL
            for (int corner = 0; corner < 3; ++corner) at[corner][axis] = values.at<Groups>(vertices >> (5 * corner));
            planes[2 * axis] = min(min(at[0][axis], at[1][axis]), at[2][axis]);
            planes[2 * axis + 1] = max(max(at[0][axis], at[1][axis]), at[2][axis]);
        }
    }

    F32x8 at[3][3];
    F32x8 planes[6]; ///< The triangles' boxes: minima in row 2 * axis, maxima in the next.
};

DRFT_INLINE unsigned touching(const F32x8 (&planes)[6], const Aabb& box) {
    I32x8 touches = I32x8::splat(-1);
    DRFT_UNROLL
    for (unsigned axis = 0; axis < 3; ++axis)
        touches &= (planes[2 * axis] <= box.max[axis]) & (planes[2 * axis + 1] >= box.min[axis]);
    return bits(touches);
}

/// A count of steps is exact and rounding keeps order, so no plane crosses a vertex that it holds.
DRFT_INLINE void decode_boxes(const TreeNode& node, F32x8 (&planes)[6]) {
    DRFT_UNROLL
    for (unsigned row = 0; row < 6; ++row)
        planes[row] =
            loose_multiply_add(steps_of(node, row), step_of(node, row / 2), F32x8::splat(node.origin[row / 2]));
}

DRFT_INLINE bool visit_packet(MeshView mesh, const Packet& packet, const Aabb& box,
                              FunctionRef<bool(const Triangle&)> visit) {
    for (unsigned slots = touching(Corners(packet).planes, box) & packet.used_slots(); slots != 0; slots &= slots - 1)
        if (!visit(mesh.triangle(packet, static_cast<unsigned>(std::countr_zero(slots))))) return false;
    return true;
}

/// A walk outward from a box. Its distances are squared.
struct Approach {
    DRFT_INLINE unsigned meets(const F32x8 (&planes)[6], F32x8& squares) const {
        squares = F32x8::splat(0);
        DRFT_UNROLL
        for (unsigned axis = 0; axis < 3; ++axis) {
            const F32x8 gap =
                max(max(planes[2 * axis] - box.max[axis], box.min[axis] - planes[2 * axis + 1]), F32x8::splat(0));
            squares += gap * gap;
        }
        return bits(squares <= limit);
    }

    DRFT_INLINE unsigned meets(const TreeNode& node, F32x8& squares) const {
        F32x8 planes[6];
        decode_boxes(node, planes);
        return meets(planes, squares) & node.used_slots;
    }

    DRFT_INLINE bool visit(const Packet& packet) {
        F32x8 squares;
        for (unsigned slots = meets(Corners(packet).planes, squares) & packet.used_slots(); slots != 0;) {
            stop_at(offer(mesh.triangle(packet, static_cast<unsigned>(std::countr_zero(slots)))));
            slots &= (slots - 1) & bits(squares <= limit);
        }
        return true;
    }

    DRFT_INLINE void stop_at(float reach) { limit = reach > 0 ? reach * reach * 1.001F : 0; }

    MeshView mesh;
    const Aabb& box;
    FunctionRef<float(const Triangle&)> offer;
    float limit = 0;
};

struct Vec3x8 {
    F32x8 x, y, z;
};

DRFT_INLINE Vec3x8 operator-(const Vec3x8& a, const Vec3x8& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
DRFT_INLINE F32x8 dot(const Vec3x8& a, const Vec3x8& b) {
    return loose_multiply_add(a.x, b.x, loose_multiply_add(a.y, b.y, a.z * b.z));
}
DRFT_INLINE Vec3x8 cross(const Vec3x8& a, const Vec3x8& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
DRFT_INLINE Vec3x8 splat(Vec3 v) {
    return {F32x8::splat(v.x), F32x8::splat(v.y), F32x8::splat(v.z)};
}

/// Of the slots, of which there are some, the first with the least value.
DRFT_INLINE unsigned least_of(F32x8 lanes, unsigned slots) {
    float values[Packet::max_triangles];
    lanes.store(values);
    auto least = static_cast<unsigned>(std::countr_zero(slots));
    for (unsigned rest = slots & (slots - 1); rest != 0; rest &= rest - 1) {
        const auto slot = static_cast<unsigned>(std::countr_zero(rest));
        least = values[slot] < values[least] ? slot : least;
    }
    return least;
}

struct Sweeper {
    /// Narrows [entry, exit] to when the volume and the triangles overlap on `axis`. Any axis is sound, however
    /// it was rounded, because all three corners are projected onto it.
    DRFT_INLINE void narrow(const Vec3x8& axis, const Vec3x8 (&corners)[3], F32x8& entry, F32x8& exit) const {
        const F32x8 size = sqrt(dot(axis, axis)) + 1e-18F;
        const F32x8 as_capsule = abs(dot(axis, splat(volume.half_axis))) + size * volume.radius;
        const F32x8 as_box = dot({abs(axis.x), abs(axis.y), abs(axis.z)}, splat(volume.half_extents));
        const F32x8 reach = min(as_capsule, as_box) + size * (4 * path.slack);
        const F32x8 a = dot(axis, corners[0]), b = dot(axis, corners[1]), c = dot(axis, corners[2]);
        const F32x8 inverse = 1.0F / dot(axis, splat(direction));
        const F32x8 first = (min(min(a, b), c) - reach) * inverse, second = (max(max(a, b), c) + reach) * inverse;
        // An axis that overflowed, or a product of 0 and infinity, says nothing.
        const I32x8 sound = (size < 1e18F) & equal(first, first) & equal(second, second);
        entry = select(sound, max(min(first, second), entry), entry);
        exit = select(sound, min(max(first, second), exit), exit);
    }

    /// Roughly from the nearest point that the capsule's segment passes through. It parts a round shape from the many
    /// small triangles that lie under its curve.
    DRFT_INLINE Vec3x8 away_from_path(const Vec3x8& point) const {
        const auto less = [](const Vec3x8& from, Vec3 way, F32x8 share) {
            return from - Vec3x8{share * way.x, share * way.y, share * way.z};
        };
        const auto share_of = [](const Vec3x8& from, Vec3 way, float least, float most) {
            const F32x8 share = dot(from, splat(way)) * (1 / (drft::dot(way, way) + 1e-30F));
            return min(max(share, F32x8::splat(least)), F32x8::splat(most));
        };
        const Vec3 axis = volume.half_axis;
        const F32x8 travel = share_of(less(point, axis, share_of(point, axis, -1, 1)), direction, 0, path.limit);
        const Vec3x8 passed = less(point, direction, travel);
        return less(passed, axis, share_of(passed, axis, -1, 1));
    }

    DRFT_INLINE bool visit(const Packet& packet) {
        const Corners loaded(packet);
        F32x8 entry, exit = F32x8::splat(path.limit);
        unsigned slots = path.meets(loaded.planes, entry) & packet.used_slots();
        if (slots == 0) return true;

        Vec3x8 corners[3];
        for (int i = 0; i < 3; ++i)
            corners[i] = Vec3x8{loaded.at[i][0], loaded.at[i][1], loaded.at[i][2]} - splat(origin);
        const Vec3x8 normal = cross(corners[1] - corners[0], corners[2] - corners[0]);
        narrow(normal, corners, entry, exit);
        slots &= bits(entry <= exit);
        if (slots == 0) return true;
        for (int i = 0; i < 3; ++i)
            narrow(cross(corners[(i + 1) % 3] - corners[i], splat(direction)), corners, entry, exit);
        narrow(away_from_path(corners[0]), corners, entry, exit);
        slots &= bits(entry <= exit);

        while (slots != 0) {
            const unsigned nearest = least_of(entry, slots);
            path.stop_at(offer(mesh.triangle(packet, nearest)));
            slots &= ~(1U << nearest) & bits(entry <= path.limit);
        }
        return true;
    }

    MeshView mesh;
    CullingPath& path;
    const SweptVolume& volume;
    SweepVisitor offer;
    Vec3 origin = {path.origin[0], path.origin[1], path.origin[2]};
    Vec3 direction = to_float(volume.path.delta / path.metres_per_fraction);
};

struct BoundsSweeper {
    DRFT_INLINE bool visit(const Packet& packet) {
        F32x8 entry;
        for (unsigned slots = path.meets(Corners(packet).planes, entry) & packet.used_slots(); slots != 0;) {
            const unsigned nearest = least_of(entry, slots);
            path.stop_at(offer(packet.source_numbers()[nearest]));
            slots &= ~(1U << nearest) & bits(entry <= path.limit);
        }
        return true;
    }

    CullingPath& path;
    FunctionRef<double(std::uint32_t)> offer;
};

} // namespace

void sweep_bounds(MeshView mesh, const Ray& ray, Vec3 half_extents, FunctionRef<double(std::uint32_t)> visit) {
    CullingPath path;
    if (!path.start(ray, half_extents, mesh.header().bounds)) return;
    BoundsSweeper sweeper = {path, visit};
    walk_along(mesh, path, sweeper);
}

void sweep_mesh(MeshView mesh, const SweptVolume& volume, SweepVisitor visit) {
    CullingPath path;
    if (!path.start(volume.path, volume.half_extents, mesh.header().bounds)) return;
    Sweeper sweeper = {mesh, path, volume, visit};
    walk_along(mesh, path, sweeper);
}

void approach_mesh(MeshView mesh, const Aabb& box, float reach, FunctionRef<float(const Triangle&)> visit) {
    Approach approach = {mesh, box, visit};
    approach.stop_at(reach);
    walk_along(mesh, approach, approach);
}

bool visit_mesh(MeshView mesh, const Aabb& box, FunctionRef<bool(const Triangle&)> visit) {
    std::uint32_t stack[walk_stack_size];
    std::size_t top = 0;
    for (stack[top++] = 0; top != 0;) {
        const std::uint32_t child = stack[--top];
        if ((child & TreeNode::packet_bit) == 0) {
            const TreeNode& node = mesh.node(child);
            F32x8 planes[6];
            decode_boxes(node, planes);
            for (unsigned slots = touching(planes, box) & node.used_slots; slots != 0; slots &= slots - 1)
                stack[top++] = node.children[std::countr_zero(slots)];
            continue;
        }
        if (!visit_packet(mesh, mesh.packet_at(child / 4), box, visit)) return false;
    }
    return true;
}

void search_mesh(MeshView mesh, const Aabb& box, FunctionRef<bool(const Aabb&)> enter,
                 FunctionRef<bool(const Triangle&)> visit) {
    // A child is asked about when its turn comes, since what is found meanwhile may rule it out.
    struct Level {
        const TreeNode* node;
        unsigned slots;
    } levels[TreeNode::max_depth];
    std::size_t depth = 0;
    const auto descend = [&](const TreeNode& node) {
        F32x8 planes[6];
        decode_boxes(node, planes);
        levels[depth++] = {&node, touching(planes, box) & node.used_slots};
    };
    for (descend(mesh.node(0)); depth != 0;) {
        auto& [node, slots] = levels[depth - 1];
        if (slots == 0) {
            --depth;
            continue;
        }
        const auto slot = static_cast<unsigned>(std::countr_zero(slots));
        slots &= slots - 1;
        if (!enter(node->box_of(slot))) continue;
        const std::uint32_t child = node->children[slot];
        if ((child & TreeNode::packet_bit) == 0)
            descend(mesh.node(child));
        else if (!visit_packet(mesh, mesh.packet_at(child / 4), box, visit))
            return;
    }
}

DRFT_LANES_END
} // namespace drft::collide_detail
