#include "collide/mesh/mesh_queries.hpp"

#include "collide/mesh/ray_triangle.hpp"
#include "collide/mesh/tree_walk.hpp"

namespace drft::collide_detail {
DRFT_LANES_BEGIN
namespace {

struct Tracer {
    /// The triangles that the ray's line may cross: RaySearch's test in single precision, with room for rounding.
    template <std::size_t Groups>
    DRFT_INLINE unsigned candidates(const Packet& packet) const {
        VertexValues sheared[2];
        DRFT_UNROLL
        for (std::size_t group = 0; group < Groups; ++group) {
            const F32x8 depth =
                F32x8::load(packet.coordinates(search.along()) + 8 * group) - path.origin[search.along()];
            DRFT_UNROLL
            for (int i = 0; i < 2; ++i)
                sheared[i].groups[group] = loose_multiply_add(
                    depth, F32x8::splat(static_cast<float>(-search.slope(i))),
                    F32x8::load(packet.coordinates(search.across(i)) + 8 * group) - path.origin[search.across(i)]);
        }
        const I32x8 corners = load_widened<std::uint16_t, 8>(packet.corners);
        const F32x8 ax = sheared[0].at<Groups>(corners), ay = sheared[1].at<Groups>(corners);
        const F32x8 bx = sheared[0].at<Groups>(corners >> 5), by = sheared[1].at<Groups>(corners >> 5);
        const F32x8 cx = sheared[0].at<Groups>(corners >> 10), cy = sheared[1].at<Groups>(corners >> 10);
        const F32x8 u = bx * cy - by * cx, v = cx * ay - cy * ax, w = ax * by - ay * bx;
        const F32x8 size = max(max(max(abs(ax), abs(ay)), max(abs(bx), abs(by))), max(abs(cx), abs(cy)));
        const F32x8 doubt = (size + path.slack) * (4 * path.slack);
        return bits(min(-min(min(u, v), w), max(max(u, v), w)) <= doubt) & packet.used_slots();
    }

    /// Inlined, it would take the registers that the walk needs.
    [[gnu::noinline]] bool visit(const Packet& packet) {
        unsigned slots = packet.vertex_count() <= 16 ? candidates<2>(packet) : candidates<3>(packet);
        for (; slots != 0; slots &= slots - 1) {
            const auto slot = static_cast<unsigned>(std::countr_zero(slots));
            if (!search.offer(packet.source_numbers()[slot], PacketCorners{packet, slot})) continue;
            if (any) return false;
            path.stop_at(search.fraction);
        }
        return true;
    }

    CullingPath& path;
    RaySearch& search;
    bool any;
};

} // namespace

// The pose is undone here, so that the ray reaches the walk in registers. A short ray takes about as long to set up as
// to trace.
std::optional<Hit> cast_ray_at_mesh(MeshView mesh, const Pose& pose, const Ray& ray, bool any) {
    const PoseFrame frame(pose);
    const Ray local = {frame.local_point(ray.origin), frame.local_direction(ray.delta)};
    CullingPath path;
    if (!path.start(local, {}, mesh.header().bounds)) return std::nullopt;
    RaySearch search(local);
    Tracer tracer = {path, search, any};
    walk_along(mesh, path, tracer);
    if (!search.found()) return std::nullopt;
    return any ? Hit{} : search.hit(frame, ray);
}

DRFT_LANES_END
} // namespace drft::collide_detail
