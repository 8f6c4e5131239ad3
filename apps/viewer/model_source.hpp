#pragma once

#include <drft/load/http.hpp>

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace drft::viewer {

/// The bytes of whatever the user named: a file, a URL, or a model that it bakes in the background.
class ModelSource final : public ByteSource {
public:
    explicit ModelSource(std::string location);

    /// Goes back to the first byte. No loader may be reading.
    void rewind();
    /// 0 lifts it. It may be called while a loader reads.
    void set_throttle(double bytes_per_second) { throttle_ = bytes_per_second; }

    const std::string& location() const { return location_; }
    /// From 0 to 1 while a bake runs.
    std::optional<double> baking() const;
    /// Whether it is a model, which it bakes; and the result, which is empty until the bake has ended.
    bool bakes() const { return bake_ != nullptr; }
    Bytes baked() const;
    /// What the bake chose, mended or dropped, once it has ended.
    std::span<const std::string> notes() const;
    /// A bake cannot be stopped, so one may outlive its source.
    static bool any_bake_runs();

    Result<Arrival> read(std::size_t most) override;
    void close() override;
    const char* name() const override { return source_ != nullptr ? source_->name() : ""; }

private:
    struct Bake;

    std::string location_;
    std::shared_ptr<Bake> bake_;
    std::optional<FileSource> file_;
    std::optional<HttpSource> url_;
    MemorySource baked_;
    ByteSource* source_ = nullptr;

    std::atomic<double> throttle_ = 0;
    double allowed_bytes_ = 0;
    std::chrono::steady_clock::time_point last_read_;
};

} // namespace drft::viewer
