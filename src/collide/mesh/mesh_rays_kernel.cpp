// Rays down a mesh's tree, nearest child first: one ray alone, or many by turns.

#include "collide/mesh/mesh_queries.hpp"

#include "collide/mesh/child_stack.hpp"
#include "collide/mesh/instanced_mesh.hpp"
#include "collide/mesh/mesh_ray.hpp"
#include "collide/mesh/pose_frame.hpp"

#include <algorithm>
#include <array>

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

/// Finds the nodes and packets that children name.
class TreeLinks {
public:
    DRFT_INLINE explicit TreeLinks(MeshView mesh)
        : nodes_(reinterpret_cast<const char*>(&mesh.node(0))),
          packets_(reinterpret_cast<const char*>(&mesh.packet_at(0)) - TreeNode::packet_bit) {}

    DRFT_INLINE static bool is_node(std::uint32_t child) { return (child & TreeNode::packet_bit) == 0; }
    DRFT_INLINE const TreeNode& node(std::uint32_t child) const {
        return *reinterpret_cast<const TreeNode*>(nodes_ + child);
    }
    DRFT_INLINE const Packet& packet(std::uint32_t child) const {
        return *reinterpret_cast<const Packet*>(packets_ + child);
    }

    /// `child` may be anything.
    template <std::size_t Lines>
    DRFT_INLINE void fetch(std::uint32_t child) const {
        const std::size_t offset = child + (child & TreeNode::packet_bit) * static_cast<std::size_t>(packets_ - nodes_);
        DRFT_UNROLL
        for (std::size_t line = 0; line < Lines; ++line) prefetch(nodes_, offset + 64 * line);
    }

private:
    const char *nodes_, *packets_;
};

/// Which slots hold packets, whether or not they are used.
DRFT_INLINE unsigned packet_slots(const TreeNode& node) {
    return bits(reinterpret<std::int32_t>(U32x8::load(node.children) << 31));
}

/// The cache lines that hold a node or a usual packet, and eight such packets.
constexpr std::size_t child_lines = 3, sibling_lines = 18;
/// Packets of up to 256 KiB stay in a second-level cache, and fetching further ahead costs them more than it saves.
constexpr std::uint32_t cached_words = 1 << 16;

/// With `any`, it stops at the first hit. Its time is the latency of each step in turn, and mispredicted branches.
template <class Caster>
DRFT_INLINE void trace(MeshView mesh, Caster& ray, bool any) {
    const TreeLinks tree(mesh);
    const bool large = mesh.header().packet_words > cached_words;
    ChildStack<walk_stack_size> stack;
    stack.mark_bottom();
    std::size_t top = stack.bottom;
    // The root is tested apart, while the ray is still in registers.
    F32x8 entry;
    I32x8 met = ray.path.meets(tree.node(0), entry);
    if (bits(met) == 0) return;
    for (std::uint32_t child = stack.descend(top, tree.node(0), child_keys(entry), met);;) {
        while (tree.is_node(child)) {
            const TreeNode& node = tree.node(child);
            keep_in_memory(ray);
            met = ray.path.meets(node, entry);
            const unsigned slots = bits(met);
            // Siblings lie together, so they can be on their way before it is known which are met.
            tree.fetch<sibling_lines>(node.children[0]);
            if (slots == 0) {
                if (top == stack.bottom) return;
                child = stack.pop(top, ray.path.limit);
                continue;
            }
            child = stack.descend(top, node, child_keys(entry), met);
            if (large) tree.fetch<child_lines>(node.children[std::countr_zero(slots)]);
            // This is known sooner than `child` is, so a misprediction here costs less than one at the loop's head.
            if ((slots & ~packet_slots(node)) == 0) break;
        }
        if (child == stack.end) return;

        const Packet& packet = tree.packet(child);
        keep_in_memory(ray);
        unsigned slots = ray.candidates(packet);
        if (large) {
            // While the packet is awaited, ask for the children of the node that comes after it, or else of the root.
            const std::uint32_t next = stack.children[top];
            tree.fetch<sibling_lines>(tree.node(next & ((next & TreeNode::packet_bit) - 1)).children[0]);
        }
        if (slots != 0) {
            do {
                keep_in_memory(ray);
                if (ray.offer(packet, static_cast<unsigned>(std::countr_zero(slots))) && any) return;
                slots &= slots - 1;
            } while (slots != 0);
            // A hit usually rules out the rest, and popping them one by one would end in a misprediction.
            if (stack.surely_spent(top, ray.path.limit)) return;
        }
        if (top == stack.bottom) return;
        keep_in_memory(ray);
        child = stack.pop(top, ray.path.limit);
    }
}

/// A ray that culls in a prototype's space, and decides on the placed corners as a plain mesh of them would.
struct InstanceRay : MeshRay {
    DRFT_INLINE bool start(const PlacedInstance& next, const Ray& ray) {
        instance = &next;
        const InstanceFrame frame = next.frame();
        const Vec3 rounding = to_float(frame.local_half_extents({}, ray.origin));
        if (!MeshRay::start(grown(next.prototype.header().bounds, 2 * max_component(rounding)), frame, ray))
            return false;
        path.widen(rounding);
        if (search.found()) shorten();
        return true;
    }

    DRFT_INLINE bool offer(const Packet& packet, unsigned slot) {
        const PacketCorners own = {packet, slot};
        Vec3 corners[3];
        for (unsigned i = 0; i < 3; ++i) corners[i] = instance->place(Vec3{own(i, 0), own(i, 1), own(i, 2)});
        if (instance->mirrors) std::swap(corners[1], corners[2]);
        const auto coordinate = [&](unsigned corner, std::size_t axis) { return corners[corner][axis]; };
        if (!search.offer(instance->first_triangle + packet.source_numbers()[slot], coordinate)) return false;
        normal = search.normal_of(coordinate);
        shorten();
        return true;
    }

    /// The nearest hit may be on another instance, far beyond this one.
    DRFT_INLINE void shorten() {
        const float before = path.limit;
        path.stop_at(search.fraction);
        path.limit = std::min(path.limit, before);
    }

    const PlacedInstance* instance = nullptr;
    RaySearch search;
    F64x4 normal = {};
};

/// The PoseFrame of a pose without a rotation.
struct ShiftedFrame {
    DRFT_INLINE explicit ShiftedFrame(const Pose& pose) : origin(pose.position) {}

    DRFT_INLINE DVec3 local_point(DVec3 world) const { return world - origin; }
    DRFT_INLINE static DVec3 local_direction(DVec3 world) { return world; }
    DRFT_INLINE static DVec3 world_direction(DVec3 local) { return local; }

    const DVec3& origin;
};

template <class Frame>
DRFT_INLINE std::optional<Hit> cast_in_frame(MeshView mesh, const Pose& pose, const Ray& world_ray, bool any) {
    const Frame frame(pose);
    MeshRay ray;
    if (!ray.start(mesh, frame, world_ray)) return std::nullopt;
    trace(mesh, ray, any);
    return ray.hit(frame, world_ray);
}

[[gnu::noinline]] std::optional<Hit> cast_turned(MeshView mesh, const Pose& pose, const Ray& ray, bool any) {
    return cast_in_frame<PoseFrame>(mesh, pose, ray, any);
}

/// Wavefront traversal. Each round takes every walk one step, and does the steps of one
/// kind together. So no step waits for the one before it, whose ray is another; its memory was asked for many steps
/// ago; and what would be a mispredicted branch is a choice of queue.
class Wavefront {
public:
    Wavefront(MeshView mesh, const Pose& pose, std::span<const Ray> rays, std::span<std::optional<Hit>> hits)
        : mesh_(mesh), frame_(pose), rays_(rays), hits_(hits) {}

    void run() {
        for (Walk& walk : walks_) start(walk);
        while (at_node_.size + at_packet_.size != 0) {
            test_nodes();
            test_packets();
            pop_all();
        }
    }

private:
    /// Enough walks to cover a read from main memory, in two thirds of a 32 KiB cache.
    static constexpr std::size_t width = 32;
    /// Few rays need more, and those are finished alone.
    using Stack = ChildStack<32>;

    struct Walk {
        MeshRay ray;
        I32x8 keys; ///< Of the node that it has just tested.
        Stack stack;
        std::size_t top, ray_index;
        std::uint32_t child;
        unsigned slots; ///< The candidates of the packet that it has just tested.
    };

    struct Queue {
        DRFT_INLINE std::span<Walk* const> walks() const { return {items, size}; }

        Walk* items[width];
        std::size_t size = 0;
    };

    /// Puts the next ray that can hit anything at the root.
    DRFT_INLINE void start(Walk& walk) {
        for (; next_ < rays_.size(); ++next_) {
            if (!walk.ray.start(mesh_, frame_, rays_[next_])) {
                hits_[next_] = std::nullopt;
                continue;
            }
            walk.stack.mark_bottom();
            walk.top = Stack::bottom;
            walk.child = 0;
            walk.ray_index = next_++;
            at_node_.items[at_node_.size++] = &walk;
            return;
        }
    }

    /// In two loops, because a CPU overlaps short chains of instructions better than long ones.
    DRFT_INLINE void test_nodes() {
        const TreeLinks tree(mesh_);
        for (Walk* walk : at_node_.walks()) {
            F32x8 entry;
            const I32x8 met = walk->ray.path.meets(tree.node(walk->child), entry);
            walk->keys = child_keys(entry) | ~met;
        }
        for (Walk* walk : at_node_.walks()) {
            std::size_t top = walk->top;
            if (top >= TreeNode::width) [[likely]] {
                walk->stack.push(top, tree.node(walk->child), walk->keys);
            } else {
                finish_alone(walk->ray);
                top = Stack::bottom;
            }
            walk->top = top;
        }
    }

    /// It starts again from the root, with the hit that it has.
    [[gnu::noinline]] void finish_alone(MeshRay& ray) const { trace(mesh_, ray, false); }

    DRFT_INLINE void test_packets() {
        const TreeLinks tree(mesh_);
        Walk* crossing[width];
        std::size_t count = 0;
        for (Walk* walk : at_packet_.walks()) {
            walk->slots = walk->ray.candidates(tree.packet(walk->child));
            crossing[count] = walk;
            count += walk->slots != 0 ? 1 : 0;
        }
        for (Walk* walk : std::span(crossing, count))
            for (unsigned slots = walk->slots; slots != 0; slots &= slots - 1)
                walk->ray.offer(tree.packet(walk->child), static_cast<unsigned>(std::countr_zero(slots)));
    }

    /// Queues each walk for its next child. One that has none gives its hit, and takes a new ray.
    DRFT_INLINE void pop_all() {
        const TreeLinks tree(mesh_);
        Walk *all[width], *ended[width];
        std::copy_n(at_packet_.items, at_packet_.size, std::copy_n(at_node_.items, at_node_.size, all));
        std::size_t nodes = 0, packets = 0, ends = 0;
        for (Walk* walk : std::span(all, at_node_.size + at_packet_.size)) {
            const std::uint32_t child = walk->child = walk->stack.pop_by_eights(walk->top, walk->ray.path.limit);
            tree.fetch<child_lines>(child);
            at_node_.items[nodes] = at_packet_.items[packets] = ended[ends] = walk;
            // The low two bits are 0 for a node, 1 for a packet and 3 for the end. Comparisons would become branches.
            nodes += ~child & 1;
            packets += (child ^ (child >> 1)) & 1;
            ends += (child >> 1) & 1;
        }
        at_node_.size = nodes;
        at_packet_.size = packets;
        for (Walk* walk : std::span(ended, ends)) {
            hits_[walk->ray_index] = walk->ray.hit(frame_, rays_[walk->ray_index]);
            start(*walk);
        }
    }

    MeshView mesh_;
    PoseFrame frame_;
    std::span<const Ray> rays_;
    std::span<std::optional<Hit>> hits_;
    std::size_t next_ = 0;
    Queue at_node_, at_packet_;
    Walk walks_[width];
};

} // namespace

std::optional<Hit> cast_ray_at_mesh(MeshView mesh, const Pose& pose, const Ray& ray, bool any) {
    // By its bits, which takes two comparisons. The other way gives the same for a zero that is negative.
    using Bits = std::array<std::uint64_t, 2>;
    constexpr auto none = __builtin_bit_cast(Bits, Quat{});
    const auto rotation = __builtin_bit_cast(Bits, pose.rotation);
    if (rotation[0] != none[0] || rotation[1] != none[1]) return cast_turned(mesh, pose, ray, any);
    return cast_in_frame<ShiftedFrame>(mesh, pose, ray, any);
}

void cast_rays_at_mesh(MeshView mesh, const Pose& pose, std::span<const Ray> rays, std::span<std::optional<Hit>> hits) {
    Wavefront(mesh, pose, rays, hits).run();
}

std::optional<Hit> cast_ray_at_instances(const InstancedMesh& mesh, const Pose& pose, const Ray& world_ray, bool any) {
    const PoseFrame frame(pose);
    const Ray own = {frame.local_point(world_ray.origin), frame.local_direction(world_ray.delta)};
    if (!is_finite(own.origin) || !is_finite(own.delta) || own.delta == DVec3{}) return std::nullopt;
    InstanceRay ray;
    ray.search.start(lanes_of(own.origin), lanes_of(own.delta), RaySearch::major_axis(own.delta));
    sweep_bounds(mesh_view(*mesh.tree), own, {}, [&](std::uint32_t index) {
        if (any && ray.search.found()) return -1.0;
        const PlacedInstance instance = mesh.placed(index);
        if (ray.start(instance, own)) trace(instance.prototype, ray, any);
        return any && ray.search.found() ? -1 : ray.search.fraction;
    });
    if (!ray.search.found()) return std::nullopt;
    return ray.search.hit(ray.normal, frame, world_ray);
}

DRFT_LANES_END
} // namespace drft::collide_detail
