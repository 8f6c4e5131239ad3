#include <drft/render/renderer.hpp>

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "render/draw_passes.hpp"
#include "render/frame_setup.hpp"
#include "render/image_light.hpp"
#include "render/targets.hpp"
#include "render/volume_textures.hpp"

#include <algorithm>
#include <optional>

namespace drft {

using namespace render_detail;

namespace {

struct QueuedLines {
    std::vector<Vec3> ends;
    Vec3 color;
    Mat4 transform;
};

Result<TargetSizes> sizes_for(const FrameOptions& options, std::uint32_t longest_side) {
    const RenderQuality& quality = options.quality;
    if (quality.supersampling < 1 || quality.supersampling > 4)
        return Error(ErrorCode::invalid_argument, "supersampling is from 1 to 4, not %u", quality.supersampling);
    const std::uint32_t most = longest_side / quality.supersampling;
    if (options.width == 0 || options.height == 0 || options.width > most || options.height > most)
        return Error(ErrorCode::invalid_argument, "a picture has 1 to %u pixels a side, not %u x %u", most,
                     options.width, options.height);
    const Camera& camera = options.camera;
    if (!is_finite(camera.position) || !is_finite(camera.target) ||
        !(camera.field_of_view > 0 && camera.field_of_view < pi))
        return Error(ErrorCode::invalid_argument, "a camera needs finite points and a field of view between 0 and pi");
    GLint most_samples = 1;
    glGetIntegerv(GL_MAX_COLOR_TEXTURE_SAMPLES, &most_samples);
    const auto as_size = [](std::uint32_t value) { return static_cast<GLsizei>(value); };
    return TargetSizes{as_size(options.width), as_size(options.height), as_size(quality.supersampling),
                       as_size(std::clamp(quality.samples, 1U, static_cast<std::uint32_t>(most_samples))),
                       as_size(std::min(quality.shadow_side, longest_side))};
}

} // namespace

struct Renderer::State {
    Result<FrameStatistics> render(const FrameOptions& options);
    void choose_shading(const FrameOptions& options);
    Aabb place_queue(DVec3 eye);
    Status draw_shadows(const FrameBlock& block);
    Status draw_occlusion(const FrameBlock& block);
    Status draw_scene(const FrameBlock& block, bool wireframe);
    Status draw_lines(const FrameBlock& block, DVec3 eye);
    Status cover_screen(Feature pass);

    Resources resources;
    Programs programs;
    DrawPasses passes = {resources, programs};
    std::optional<Targets> targets;
    std::optional<VolumeTextures> volume;
    std::optional<GlTexture> lobe_albedo, surroundings;
    GlBuffer frame_buffer, line_buffer;
    GlVertexArray no_arrays, line_arrays;
    std::vector<QueuedPart> queue;
    std::vector<QueuedLines> lines;
};

void Renderer::State::choose_shading(const FrameOptions& options) {
    const auto has_no_area = [](const QueuedPart& queued) {
        return queued.part.kind == PartKind::points || queued.part.kind == PartKind::lines;
    };
    const auto needs_gltf = [&](const QueuedPart& queued) { return queued.part.pbr != nullptr || has_no_area(queued); };
    const bool as_engine = options.shading == Shading::driftengine;
    if (as_engine) std::erase_if(queue, has_no_area);
    passes.most_morph_targets = as_engine ? 8 : SIZE_MAX;
    passes.uses_gltf =
        options.shading == Shading::gltf || (!as_engine && (surroundings || std::ranges::any_of(queue, needs_gltf)));
    passes.has_surroundings = passes.uses_gltf && surroundings;
    passes.supersampling = static_cast<float>(options.quality.supersampling);
    passes.pixels_per_radian = pixels_per_radian(options.camera, options.height) * passes.supersampling;
    if (!passes.uses_gltf) return;
    if (!lobe_albedo) lobe_albedo.emplace(make_lobe_albedo());
    bind(Unit::lobe_albedo, GL_TEXTURE_2D, *lobe_albedo);
    if (surroundings) bind(Unit::surroundings, GL_TEXTURE_CUBE_MAP, *surroundings);
    glEnable(GL_TEXTURE_CUBE_MAP_SEAMLESS);
    glEnable(GL_PROGRAM_POINT_SIZE);
}

/// Returns the bounds of it all.
Aabb Renderer::State::place_queue(DVec3 eye) {
    Aabb bounds;
    const auto include = [&](const Mat4& world_from_box, const Aabb& box) {
        const Aabb placed = transform_bounds(world_from_box, box);
        if (is_finite(placed.min) && is_finite(placed.max)) bounds = merge(bounds, placed);
    };
    for (QueuedPart& queued : queue) {
        queued.world_from_part = relative_to(eye, queued.part.transform);
        include(queued.world_from_part, queued.part.bounds);
    }
    for (const QueuedLines& set : lines) {
        Aabb box;
        for (const Vec3 end : set.ends) box = merge(box, end);
        include(relative_to(eye, set.transform), box);
    }
    return bounds;
}

Status Renderer::State::cover_screen(Feature pass) {
    DRFT_TRY_ASSIGN(
        const Program* program,
        programs.use(screen_source, pass | when(pass == resolve_pass && passes.uses_gltf, gltf) |
                                        when(pass == backdrop_pass && passes.has_surroundings, with_surroundings)));
    glUniform2i(program->sampling, targets->sizes.samples, targets->sizes.supersampling);
    glDisable(GL_CULL_FACE);
    glBindVertexArray(no_arrays);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    return {};
}

Status Renderer::State::draw_shadows(const FrameBlock& block) {
    targets->shadows.begin();
    glEnable(GL_POLYGON_OFFSET_FILL);
    glPolygonOffset(1.5F, 16);
    for (GLint layer = 0; layer < (block.shadow.y != 0 ? 2 : 1); ++layer) {
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, targets->shadows.texture, 0, layer);
        glClear(GL_DEPTH_BUFFER_BIT);
        DRFT_TRY(passes.draw_solid(queue, Pass::shadow, block.shadow_from_world[layer]));
    }
    glDisable(GL_POLYGON_OFFSET_FILL);
    bind(Unit::shadow_maps, GL_TEXTURE_2D_ARRAY, targets->shadows.texture);
    return {};
}

Status Renderer::State::draw_occlusion(const FrameBlock& block) {
    targets->depth.begin();
    glClear(GL_DEPTH_BUFFER_BIT);
    DRFT_TRY(passes.draw_solid(queue, Pass::depth, block.clip_from_world));
    targets->raw_occlusion.begin();
    bind(Unit::depth_map, GL_TEXTURE_2D, targets->depth.texture);
    DRFT_TRY(cover_screen(occlusion_pass));
    targets->occlusion.begin();
    bind(Unit::occlusion_map, GL_TEXTURE_2D, targets->raw_occlusion.texture);
    DRFT_TRY(cover_screen(blur_pass));
    bind(Unit::occlusion_map, GL_TEXTURE_2D, targets->occlusion.texture);
    return {};
}

Status Renderer::State::draw_scene(const FrameBlock& block, bool wireframe) {
    const Pass pass = block.eye.w != 0 || block.volume_origin.w != 0 ? Pass::lit_color : Pass::color;
    targets->scene.begin();
    glClear(GL_DEPTH_BUFFER_BIT);
    passes.statistics = {};
    DRFT_TRY(passes.draw_solid(queue, pass, block.clip_from_world));
    glDepthMask(GL_FALSE);
    DRFT_TRY(cover_screen(backdrop_pass));

    glEnable(GL_BLEND);
    for (const QueuedPart& queued : queue)
        if (queued.part.kind == PartKind::splats) DRFT_TRY(passes.draw_splats(queued, block.view_from_world));
    if (!passes.uses_gltf &&
        std::ranges::any_of(queue, [](const QueuedPart& queued) { return queued.part.material->frost > 0; }))
        targets->copy_scene();
    DRFT_TRY(passes.draw_blended(queue, pass, block.clip_from_world, [&] { targets->copy_scene(); }));

    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    if (!wireframe) return {};
    const FrameStatistics without_wires = passes.statistics;
    Mat4 clip_from_world = block.clip_from_world;
    clip_from_world.m[14] -= block.lens.z * 0.004F; // As for lines.
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    const Status drawn = passes.draw_solid(queue, Pass::wire, clip_from_world);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    passes.statistics = without_wires;
    return drawn;
}

Status Renderer::State::draw_lines(const FrameBlock& block, DVec3 eye) {
    for (const auto& [ends, color, transform] : lines) {
        DRFT_TRY_ASSIGN(const Program* program, programs.use(line_source));
        glBindVertexArray(line_arrays);
        glBindBuffer(GL_ARRAY_BUFFER, line_buffer);
        glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(ends.size() * sizeof(Vec3)), ends.data(), GL_STREAM_DRAW);
        glEnableVertexAttribArray(0);
        glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
        set_uniform(program->clip_from_part, block.clip_from_world * relative_to(eye, transform));
        for (const bool hidden : {true, false}) {
            const float alpha = hidden ? 0.15F : 1;
            glDepthFunc(hidden ? GL_GREATER : GL_LEQUAL);
            glUniform4f(program->coverage, color.x * alpha, color.y * alpha, color.z * alpha, alpha);
            glDrawArrays(GL_LINES, 0, static_cast<GLsizei>(ends.size()));
        }
    }
    return {};
}

Result<FrameStatistics> Renderer::State::render(const FrameOptions& options) {
    DRFT_TRY_ASSIGN(const TargetSizes sizes, sizes_for(options, resources.abilities().max_texture_side));
    if (!targets || targets->sizes != sizes) {
        if (const Status made = targets.emplace().allocate(sizes); !made) {
            targets.reset();
            return made.error();
        }
    }
    choose_shading(options);
    FrameBlock block =
        set_up_frame(options, place_queue(options.camera.position), static_cast<std::uint32_t>(sizes.shadow_side));
    if (volume) volume->bind_for(options, block);
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, frame_buffer);
    glBufferData(GL_UNIFORM_BUFFER, sizeof block, &block, GL_STREAM_DRAW);

    for (const int capability : {GL_BLEND, GL_SCISSOR_TEST, GL_STENCIL_TEST, GL_FRAMEBUFFER_SRGB})
        glDisable(static_cast<GLenum>(capability));
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LEQUAL);
    glDepthMask(GL_TRUE);
    glCullFace(GL_BACK);
    glBlendEquation(GL_FUNC_ADD);
    if (std::ranges::any_of(queue, [](const QueuedPart& queued) { return queued.part.kind != PartKind::splats; })) {
        if (block.shadow.z != 0) DRFT_TRY(draw_shadows(block));
        if (block.shadow.w != 0) DRFT_TRY(draw_occlusion(block));
    }
    DRFT_TRY(draw_scene(block, options.wireframe));
    DRFT_TRY(draw_lines(block, options.camera.position));

    glDisable(GL_BLEND);
    targets->output.begin();
    bind(Unit::scene_samples, GL_TEXTURE_2D_MULTISAMPLE, targets->scene.texture);
    DRFT_TRY(cover_screen(resolve_pass));
    DRFT_TRY(take_error("a frame"));
    passes.statistics.buffer_bytes = resources.buffer_bytes();
    passes.statistics.texture_bytes = resources.texture_bytes();
    return passes.statistics;
}

Result<Renderer> Renderer::create() {
    if (!epoxy_is_desktop_gl() || epoxy_gl_version() < 33)
        return Error(ErrorCode::unsupported, "the renderer needs a current context of OpenGL 3.3 or later");
    Renderer renderer;
    renderer.state_ = Owned<State>::make(nullptr);
    if (!renderer.state_) return out_of_memory("a renderer");
    return renderer;
}

void Renderer::draw(const Part& part) {
    state_->queue.push_back({part});
}

void Renderer::draw_lines(std::span<const Vec3> ends, Vec3 color, const Mat4& transform) {
    if (!ends.empty()) state_->lines.push_back({{ends.begin(), ends.end()}, color, transform});
}

Status Renderer::set_light_volume(const PackedLightVolume* volume) {
    state_->volume.reset();
    if (volume == nullptr) return {};
    const Status uploaded = state_->volume.emplace().upload(*volume);
    if (!uploaded) state_->volume.reset();
    return uploaded;
}

Status Renderer::set_environment_map(Bytes file, const Limits& limits) {
    state_->surroundings.reset();
    if (file.empty()) return {};
    // The shader has a frame's block, although it reads none of it.
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, state_->frame_buffer);
    glBufferData(GL_UNIFORM_BUFFER, sizeof(FrameBlock), nullptr, GL_STREAM_DRAW);
    Result<GlTexture> made = make_surroundings(file, limits, state_->programs);
    if (!made) return made.error().within("the environment map");
    state_->surroundings.emplace(std::move(*made));
    return {};
}

Result<FrameStatistics> Renderer::render(const FrameOptions& options) {
    Result<FrameStatistics> statistics = state_->render(options);
    state_->queue.clear();
    state_->lines.clear();
    return statistics;
}

void Renderer::present(std::uint32_t width, std::uint32_t height, std::uint32_t framebuffer) {
    if (!state_->targets) return;
    const Target& output = state_->targets->output;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, output.framebuffer);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    glBlitFramebuffer(0, 0, output.width, output.height, 0, 0, static_cast<GLint>(width), static_cast<GLint>(height),
                      GL_COLOR_BUFFER_BIT, GL_LINEAR);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
}

Result<Image> Renderer::read_image() {
    if (!state_->targets) return Error(ErrorCode::invalid_argument, "nothing has been rendered");
    const Target& output = state_->targets->output;
    Image image = {static_cast<std::uint32_t>(output.width), static_cast<std::uint32_t>(output.height)};
    const std::size_t row_bytes = std::size_t{4} * image.width;
    if (!image.rgba.resize_for_overwrite(row_bytes * image.height)) return out_of_memory("an image");
    glBindFramebuffer(GL_READ_FRAMEBUFFER, output.framebuffer);
    glReadPixels(0, 0, output.width, output.height, GL_RGBA, GL_UNSIGNED_BYTE, image.rgba.data());
    DRFT_TRY(take_error("reading a picture"));
    // OpenGL's rows run from the bottom.
    for (std::uint8_t *top = image.rgba.begin(), *bottom = image.rgba.end() - row_bytes; top < bottom;
         top += row_bytes, bottom -= row_bytes)
        std::swap_ranges(top, top + row_bytes, bottom);
    return image;
}

BackendAbilities Renderer::abilities() const {
    return state_->resources.abilities();
}

Result<BufferHandle> Renderer::create_buffer(BufferUse use, std::uint64_t size) {
    return state_->resources.create_buffer(use, size);
}

Status Renderer::write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes) {
    state_->resources.write_buffer(buffer, offset, bytes);
    return take_error("an upload");
}

Status Renderer::copy_buffer(BufferHandle from, std::uint64_t from_offset, BufferHandle to, std::uint64_t to_offset,
                             std::uint64_t size) {
    glBindBuffer(GL_COPY_READ_BUFFER, name_of(from));
    glBindBuffer(GL_COPY_WRITE_BUFFER, name_of(to));
    glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(from_offset),
                        static_cast<GLintptr>(to_offset), static_cast<GLsizeiptr>(size));
    return take_error("a copy");
}

void Renderer::destroy_buffer(BufferHandle buffer) {
    state_->resources.destroy_buffer(buffer);
}

Result<TextureHandle> Renderer::create_texture(const TextureLayout& layout) {
    return state_->resources.create_texture(layout);
}

Status Renderer::write_texture(TextureHandle texture, const TextureRows& rows) {
    state_->resources.write_texture(texture, rows);
    return take_error("an upload");
}

void Renderer::destroy_texture(TextureHandle texture) {
    state_->resources.destroy_texture(texture);
}

void Renderer::prepare(const Part& part) {
    // A shader that the driver refuses is reported by the frame that needs it.
    static_cast<void>(state_->passes.prepare(part));
}

} // namespace drft
