#pragma once

#include <drft/format/chunk.hpp>
#include <drft/load/images.hpp>
#include <drft/load/source.hpp>

#include "scenes/random.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

#include <map>

// fixtures/world-1.drft holds version 1 of every chunk of a streamed world, and never changes. It is 64 m of gently
// rolling ground from the origin, in regions of 16 m numbered along x first, with a house from (21, 21) to (27, 27),
// 24 textured bushes past x = 50, a hull, a fixed lamp, and a kite that moves and carries another.

namespace drft::test {

inline std::string hamlet() {
    return read_file(source_path("tests/fixtures/world-1.drft"));
}

/// The entry of a chunk of a file.
ChunkEntry entry_of(const std::string& file, FourCc code, std::uint32_t ordinal = 0);

/// Answers requests out of order and in crumbs, as its seed has it.
class ScriptedSource final : public RangeSource {
public:
    struct Request {
        std::uint64_t offset, size;
    };

    explicit ScriptedSource(std::string contents, std::uint64_t seed = 1) : file(std::move(contents)), random_(seed) {}

    Result<Arrival> read(std::size_t) override { return Error(ErrorCode::unsupported, "only ranges are served"); }
    void wait(double) override {}
    Status request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) override;
    void cancel(std::uint32_t tag) override { cancelled += open.erase(tag); }
    void poll(RangeReceiver& receiver) override;
    bool changed() const override { return says_changed; }

    /// Whether any request took in the chunk's first byte.
    bool was_asked_for(const ChunkEntry& entry) const;

    std::string file;
    std::map<std::uint32_t, Request> open;
    std::vector<Request> log;
    std::size_t cancelled = 0;
    bool stalls = false, says_changed = false;
    int failures_to_come = 0;

private:
    scenes::Random random_;
};

class GreyDecoder final : public ImageDecoder {
public:
    Result<Image> decode(const Texture& texture, const Limits&, Allocator* allocator) const override {
        Image image = {texture.width, texture.height, Array<std::uint8_t>(allocator)};
        if (!image.rgba.resize(std::size_t{4} * texture.width * texture.height)) return out_of_memory("an image");
        return image;
    }
};

} // namespace drft::test
