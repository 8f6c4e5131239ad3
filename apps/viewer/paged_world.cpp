#include "paged_world.hpp"

#include "base/internal/steady_clock.hpp"
#include "base/internal/try.hpp"

#include <algorithm>

namespace drft::viewer {
namespace {

constexpr std::uint64_t drawing_budget = std::uint64_t{1} << 30;

void add_box(std::vector<Vec3>& ends, const Aabb& box) {
    for (unsigned corner = 0; corner < 8 && !is_empty(box); ++corner)
        for (const unsigned axis : {1U, 2U, 4U})
            if ((corner & axis) == 0) ends.insert(ends.end(), {corner_of(box, corner), corner_of(box, corner | axis)});
}

void add_loop(std::vector<Vec3>& ends, std::span<const Vec3> corners, Vec3 lift = {}) {
    for (std::size_t i = 0; i < corners.size(); ++i)
        ends.insert(ends.end(), {corners[i] + lift, corners[(i + 1) % corners.size()] + lift});
}

} // namespace

ThrottledRanges::ThrottledRanges(const std::string& location, Bytes baked)
    : file_(location.c_str()), url_(location.c_str()), baked_(baked), inner_(&file_), polled_at_(steady_seconds()) {
    if (is_http_url(location)) inner_ = &url_;
    if (!baked.empty()) inner_ = &baked_;
}

Status ThrottledRanges::request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) {
    waiting_.push_back({tag, offset, size});
    return {};
}

void ThrottledRanges::cancel(std::uint32_t tag) {
    if (std::erase_if(waiting_, [&](const Request& request) { return request.tag == tag; }) == 0) inner_->cancel(tag);
}

Status ThrottledRanges::pass_on(const Request& request, RangeReceiver& receiver) {
    DRFT_TRY_ASSIGN(const std::optional<Bytes> mapped, inner_->map());
    if (!mapped) return inner_->request(request.tag, request.offset, request.size);
    const Bytes rest = mapped->subspan(std::min<std::uint64_t>(request.offset, mapped->size()));
    const Bytes part = rest.first(std::min<std::uint64_t>(request.size, rest.size()));
    receiver.on_bytes(request.tag, part);
    inner_->release(part);
    receiver.on_end(request.tag, {});
    return {};
}

void ThrottledRanges::poll(RangeReceiver& receiver) {
    const double now = steady_seconds(), throttle = throttle_;
    // A request goes at once, and the next waits until it has been paid for.
    allowed_bytes_ = throttle == 0 ? 0 : std::min(allowed_bytes_ + throttle * (now - polled_at_), throttle / 10);
    polled_at_ = now;
    for (; !waiting_.empty() && allowed_bytes_ >= 0; waiting_.pop_front()) {
        if (const Status sent = pass_on(waiting_.front(), receiver); !sent) receiver.on_end(waiting_.front().tag, sent);
        if (throttle != 0) allowed_bytes_ -= static_cast<double>(waiting_.front().size);
    }
    inner_->poll(receiver);
}

PagedWorld::PagedWorld(const std::string& location, Bytes baked, Renderer& renderer)
    : source(location, baked), renderer_(renderer), is_remote_(is_http_url(location)) {}

std::optional<bool> PagedWorld::probe() {
    if (!probed) probed.emplace(source, PagerOptions{.memory_budget = drawing_budget});
    return probed->probe() ? std::optional(probed->has_regions()) : std::nullopt;
}

Status PagedWorld::open(bool draws, Tasks& tasks) {
    const PagerOptions paging = {.memory_budget = draws ? drawing_budget : UINT64_MAX,
                                 .backend = draws ? &renderer_ : nullptr,
                                 .upload_ms_per_frame = 6,
                                 .anisotropy = 8,
                                 .decoder = &standard_image_decoder(),
                                 .max_requests = is_remote_ ? 8U : 128U,
                                 .tasks = &tasks};
    DRFT_TRY_ASSIGN(world, StreamedWorld::create(probed ? static_cast<RangeSource&>(*probed) : source,
                                                 {.paging = paging, .physics = {.angular_damping = 0}}));
    return {};
}

Result<bool> PagedWorld::update(std::span<const Focus> foci) {
    DRFT_TRY_ASSIGN(const bool changed, world->update(foci));
    for (const RegionFailure& failure : world->pager().failures())
        if (failure.attempts == 1 && warnings.size() < 256) warnings.push_back(failure.error);
    return std::exchange(shown_revision_, world->colliders().revision()) != world->colliders().revision() || changed;
}

Aabb PagedWorld::drawn_bounds() const {
    Aabb bounds;
    for (const RegionState& region : world->pager().regions()) bounds = merge(bounds, region.drawn_bounds);
    return bounds;
}

DAabb PagedWorld::ground_bounds() const {
    DAabb bounds;
    for (const RegionState& region : world->pager().regions()) bounds = merge(bounds, to_double(region.ground_bounds));
    for (std::uint32_t slot = 0; slot < world->colliders().capacity(); ++slot)
        bounds = merge(bounds, world->colliders().bounds(slot));
    Array<Collider> resting;
    static_cast<void>(world->bodies().append_colliders(resting));
    for (const Collider& collider : resting) {
        const Pose& pose = collider.pose();
        const DMat4 matrix = compose(pose.position, to_double(pose.rotation), DVec3{1, 1, 1});
        bounds = merge(bounds, collider.surface() ? transform_bounds(matrix, to_double(collider.surface()->bounds()))
                                                  : collider.shape().bounds(pose));
    }
    return bounds;
}

void PagedWorld::draw_residency() const {
    // By level, from the finest; then the far view, a failure, and ground.
    constexpr Vec3 colors[] = {{0.1F, 0.9F, 0.2F},    {0.9F, 0.9F, 0.1F}, {1, 0.45F, 0.05F}, {0.7F, 0.2F, 0.9F},
                               {0.25F, 0.25F, 0.25F}, {1, 0, 0},          {1, 1, 1}};
    std::vector<Vec3> ends[std::size(colors)];
    for (const RegionState& region : world->pager().regions()) {
        const bool failed = region.view == Residency::failed || region.ground == Residency::failed;
        add_box(ends[failed ? 5 : region.level ? std::min(*region.level, 3U) : 4], region.drawn_bounds);
        if (region.ground == Residency::resident)
            for (const unsigned corner : {2U, 7U, 3U, 6U}) ends[6].push_back(corner_of(region.ground_bounds, corner));
    }
    for (std::size_t i = 0; i < std::size(colors); ++i) renderer_.draw_lines(ends[i], colors[i]);
}

void PagedWorld::draw_navigation() const {
    std::vector<Vec3> ends;
    world->navigation().visit_polygons([&](std::span<const Vec3> corners) { add_loop(ends, corners, {0, 0.05F, 0}); });
    renderer_.draw_lines(ends, {0.05F, 0.35F, 1});
    ends.clear();
    world->navigation().visit_links([&](LinkId, const NavigationLink& link) {
        ends.insert(ends.end(), {to_float(link.from), to_float(link.to)});
    });
    renderer_.draw_lines(ends, {1, 0.45F, 0.05F});
}

void PagedWorld::draw_physics() const {
    // In the order of `DebugLineKind`.
    constexpr Vec3 colors[] = {{0.1F, 0.9F, 0.25F}, {0.05F, 0.35F, 1}, {1, 0.45F, 0.05F},  {0.3F, 0.3F, 0.3F},
                               {0.9F, 0.9F, 0.1F},  {1, 0, 0},         {0.7F, 0.2F, 0.9F}, {1, 1, 1}};
    static_assert(std::size(colors) == static_cast<std::size_t>(DebugLineKind::bounds) + 1);
    std::vector<Vec3> ends[std::size(colors)];
    const auto add = [&](DVec3 from, DVec3 to, DebugLineKind kind) {
        std::vector<Vec3>& list = ends[static_cast<std::size_t>(kind)];
        list.insert(list.end(), {to_float(from), to_float(to)});
    };
    world->physics().draw(add, {.triangles = true});
    for (std::size_t i = 0; i < std::size(colors); ++i) renderer_.draw_lines(ends[i], colors[i]);
}

void PagedWorld::draw_colliders(DVec3 near) const {
    const DAabb box = grown(DAabb{near, near}, 32);
    std::vector<Vec3> ends;
    world->colliders().query(box, [&](std::uint32_t slot) {
        if (const std::optional<Surface> surface = world->colliders().collider(slot).surface())
            surface->visit_triangles({to_float(box.min), to_float(box.max)}, [&](const Triangle& triangle) {
                add_loop(ends, triangle.corners);
                return true;
            });
    });
    renderer_.draw_lines(ends, {0.1F, 0.9F, 0.25F});
}

} // namespace drft::viewer
