#pragma once

#include <drft/render/renderer.hpp>

#include "render/pbr_surface.hpp"
#include "render/resources.hpp"

#include <span>
#include <vector>

namespace drft::render_detail {

struct QueuedPart {
    Part part;
    Mat4 world_from_part = {};
};

enum class Pass : std::uint8_t { shadow, depth, color, lit_color, wire };

/// Draws parts into whatever framebuffer is bound.
class DrawPasses {
public:
    DrawPasses(Resources& resources, Programs& programs) : resources_(resources), programs_(programs) {}

    Status prepare(const Part& part);
    /// Those that are not blended, or for wires all but splats.
    Status draw_solid(std::span<const QueuedPart> queue, Pass pass, const Mat4& clip_from_world);
    /// Far to near, submesh by submesh and instance by instance.
    /// `copy_scene` is called before a part that refracts what has been drawn.
    Status draw_blended(std::span<const QueuedPart> queue, Pass pass, const Mat4& clip_from_world,
                        FunctionRef<void()> copy_scene);
    Status draw_splats(const QueuedPart& queued, const Mat4& view_from_world);

    FrameStatistics statistics;
    // These hold for a frame.
    bool uses_gltf = false, has_surroundings = false;
    std::size_t most_morph_targets = SIZE_MAX;
    float pixels_per_radian = 1, supersampling = 1;

private:
    Result<const Program*> bind_part(const QueuedPart& queued, Pass pass, const Mat4& clip_from_part);
    bool is_blended(const Part& part) const;
    Result<const Program*> use_engine_shading(const Part& part, Pass pass);
    Result<const Program*> use_gltf_shading(const Part& part, Pass pass);
    bool is_double_sided(const Part& part) const;
    void bind_deformation(const Part& part, const Program& program);
    void add_range(std::uint32_t first_index, std::uint32_t index_count);
    /// Draws and forgets the ranges.
    void draw_ranges(const Part& part, std::size_t instance_count);

    Resources& resources_;
    Programs& programs_;
    GlVertexArray mesh_arrays_, splat_arrays_;
    GlBuffer joint_buffer_, weight_buffer_;
    GlTexture joint_texture_, instance_texture_, morph_texture_, normal_texture_, weight_texture_, splat_texture_;
    std::vector<Vec2> active_morphs_; ///< Target and weight.
    std::vector<GLsizei> counts_;
    std::vector<const void*> starts_;
    std::vector<GLint> base_vertices_;
    std::uint32_t range_end_ = 0;
};

} // namespace drft::render_detail
