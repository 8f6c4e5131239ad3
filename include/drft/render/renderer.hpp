#pragma once

#include <drft/format/scene.hpp>
#include <drft/load/loader.hpp>
#include <drft/render/view.hpp>

#include <cstdint>
#include <span>

namespace drft {

/// An OpenGL 3.3 context with no window or display, current on the thread that made it for as long as it lives.
class OffscreenContext {
public:
    static Result<OffscreenContext> create();

private:
    struct State;
    OffscreenContext() = default;

    Owned<State> state_;
};

struct FrameOptions {
    std::uint32_t width = 1280, height = 720;
    Camera camera = {};
    Environment environment = {};
    RenderQuality quality = {};
    /// The 64 that shine most on the camera's surroundings are used. They cast no shadows.
    std::span<const Light> lights = {};
    Placement light_placement =
        {}; ///< It moves and scales them, and the light volume, without changing how their model looks.
    float light_gain = 1;
    bool wireframe = false;
    Shading shading = Shading::automatic;
};

struct FrameStatistics {
    std::uint32_t draws = 0; ///< Of parts, leaving out the passes for shadows and occlusion.
    std::uint64_t triangles = 0, splats = 0;
    std::uint64_t buffer_bytes = 0, texture_bytes = 0; ///< All that loaders have made.
};

/// The gain that keeps a file's lights from washing out what is in `bounds`, since exporters disagree about their
/// units by orders of magnitude. It is at most 1.
float auto_light_gain(std::span<const Light> lights, const Aabb& bounds);

/// The OpenGL 3.3 back end. The context that is current when it is made must be current for every call and for its
/// destruction. It leaves that context's bindings and switches changed. It must not move while a loader uses it.
class Renderer final : public DrawBackend {
public:
    static Result<Renderer> create();

    /// Queues the part, whose memory and objects must stay until `render`.
    void draw(const Part& part) override;
    /// Queues lines between pairs of points, which show faintly through what hides them.
    void draw_lines(std::span<const Vec3> ends, Vec3 color, const Mat4& transform = {});
    /// Copies it, for every later frame to be lit by; null for none. Give those frames only the unbaked lights. It may
    /// have 2^25 samples.
    Status set_light_volume(const PackedLightVolume* volume);
    /// Takes an equirectangular Radiance .hdr file, with +X at its middle, in place of the sky and the backdrop of
    /// every later frame that has glTF's shading; no bytes for none. The sun is still the `Environment`'s.
    Status set_environment_map(Bytes file, const Limits& limits = {});
    /// Draws and empties the queue, into an image of its own that is tone-mapped and sRGB-encoded.
    Result<FrameStatistics> render(const FrameOptions& options);
    /// Stretches the last image over a framebuffer of that size; 0 is the window's.
    void present(std::uint32_t width, std::uint32_t height, std::uint32_t framebuffer = 0);
    Result<Image> read_image();

    BackendAbilities abilities() const override;
    Result<BufferHandle> create_buffer(BufferUse use, std::uint64_t size) override;
    Status write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes) override;
    Status copy_buffer(BufferHandle from, std::uint64_t from_offset, BufferHandle to, std::uint64_t to_offset,
                       std::uint64_t size) override;
    void destroy_buffer(BufferHandle buffer) override;
    Result<TextureHandle> create_texture(const TextureLayout& layout) override;
    Status write_texture(TextureHandle texture, const TextureRows& rows) override;
    void destroy_texture(TextureHandle texture) override;
    void prepare(const Part& part) override;

private:
    struct State;
    Renderer() = default;

    Owned<State> state_;
};

} // namespace drft
