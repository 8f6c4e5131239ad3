#pragma once

#include <drft/load/http.hpp>
#include <drft/render/renderer.hpp>
#include <drft/world/streamed_world.hpp>

#include "load/internal/probed_source.hpp"

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace drft::viewer {

/// Parts of a file, a URL or some bytes, no faster than a throttle allows.
class ThrottledRanges final : public RangeSource {
public:
    /// `baked` stands for the location unless it is empty, and must outlive this.
    ThrottledRanges(const std::string& location, Bytes baked);

    /// 0 lifts it. It may be called while a pager reads.
    void set_throttle(double bytes_per_second) { throttle_ = bytes_per_second; }

    Result<Arrival> read(std::size_t most) override { return inner_->read(most); }
    const char* name() const override { return inner_->name(); }
    Status request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) override;
    void cancel(std::uint32_t tag) override;
    void poll(RangeReceiver& receiver) override;
    bool changed() const override { return inner_->changed(); }

private:
    struct Request {
        std::uint32_t tag;
        std::uint64_t offset, size;
    };
    Status pass_on(const Request& request, RangeReceiver& receiver);

    FileSource file_;
    HttpSource url_;
    MemorySource baked_;
    RangeSource* inner_;
    std::deque<Request> waiting_;
    std::atomic<double> throttle_ = 0;
    double allowed_bytes_ = 0, polled_at_;
};

/// A file as a streamed world, and the overlays that show it.
class PagedWorld {
public:
    /// The renderer must outlive this.
    PagedWorld(const std::string& location, Bytes baked, Renderer& renderer);
    PagedWorld(const PagedWorld&) = delete;

    /// Whether the file has regions; nothing while that is not known yet. It never waits.
    std::optional<bool> probe();
    /// Makes the world, which all the rest need. Nothing is fetched for drawing unless `draws`. The tasks must outlive
    /// this.
    Status open(bool draws, Tasks& tasks);

    /// True if anything that is drawn, overlays included, has changed.
    Result<bool> update(std::span<const Focus> foci);

    Aabb drawn_bounds() const;
    /// With the file's bodies, as they rest.
    DAabb ground_bounds() const;
    /// Each region's box in the color of its level, and a cross on those whose ground is in.
    void draw_residency() const;
    void draw_navigation() const;
    /// The triangles near a point.
    void draw_colliders(DVec3 near) const;
    /// Bodies, contacts and joints, each kind in its own color.
    void draw_physics() const;

    ThrottledRanges source;
    std::optional<load_detail::ProbedSource> probed;
    std::optional<StreamedWorld> world;
    /// The first failure of each item; at most 256.
    std::vector<Error> warnings;

private:
    Renderer& renderer_;
    bool is_remote_;
    std::uint64_t shown_revision_ = 0;
};

} // namespace drft::viewer
