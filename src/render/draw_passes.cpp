#include "render/draw_passes.hpp"

#include "base/internal/try.hpp"
#include "format/internal/attributes.hpp"
#include "load/internal/vertex_defaults.hpp"
#include "render/frame_setup.hpp"
#include "render/shaders.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace drft::render_detail {
namespace {

/// Above this, a blended part's instances are one draw in the file's order.
constexpr std::size_t most_sorted_instances = 4096;
constexpr std::size_t most_active_morphs = 8;

std::uint32_t features_of(const Part& part, Pass pass) {
    const Material& material = *part.material;
    const auto when = [](auto condition, Feature feature) { return condition ? feature : 0U; };
    const std::uint32_t shape = when(part.instances, instanced) | when(!part.joints.empty(), skinned) |
                                when(!part.morph_weights.empty(), morphed);
    if (pass == Pass::wire) return shape | depth_only | wire;
    const bool cuts = material.cutout > 0 && part.albedo;
    const std::uint32_t holes =
        when(cuts || material.cutout > 1 || part.reveal < 1 || part.mirrored_instances, discards);
    if (pass == Pass::shadow || pass == Pass::depth) return shape | holes | when(cuts, with_albedo_map) | depth_only;
    return shape | holes | when(part.albedo, with_albedo_map) | when(part.normal_map, with_normal_map) |
           when(part.orm_map, with_orm_map) | when(part.emissive_map, with_emissive_map) |
           when(part.attributes & (bit_of(Attribute::grain) | bit_of(Attribute::relief)), grained) |
           when(part.blended(), blended) | when(material.transmission > 0, glass) |
           when(pass == Pass::lit_color, with_lights);
}

void bind_attributes(const Part& part, bool shape_only) {
    glBindBuffer(GL_ARRAY_BUFFER, name_of(part.vertices));
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, name_of(part.indices));
    constexpr AttributeBits shading = bit_of(Attribute::specular) | bit_of(Attribute::emissive_color) |
                                      bit_of(Attribute::roughness) | bit_of(Attribute::tangents);
    GLuint location = 0;
    for (const Attribute attribute : format_detail::Attributes()) {
        if (attribute == Attribute::layers) continue;
        if (has_attribute(shape_only ? part.attributes & ~shading : part.attributes, attribute)) {
            glEnableVertexAttribArray(location);
            glVertexAttribPointer(location, static_cast<GLint>(width_of(attribute)), GL_FLOAT, GL_FALSE, 0,
                                  as_pointer(attribute_offset(part.vertex_count, part.attributes, attribute)));
        } else {
            const Vec4 value = load_detail::default_value(attribute);
            glDisableVertexAttribArray(location);
            glVertexAttrib4f(location, value.x, value.y, value.z, value.w);
        }
        ++location;
    }
}

void bind_buffer_texture(Unit unit, GLuint texture, GLenum format, GLuint buffer) {
    bind(unit, GL_TEXTURE_BUFFER, texture);
    glTexBuffer(GL_TEXTURE_BUFFER, format, buffer);
}

/// A stable radix sort of the splats by their place along a direction.
std::vector<std::uint32_t> sort_splats(std::span<const std::uint32_t> records, std::size_t words, std::uint32_t count,
                                       Vec3 along) {
    std::vector<std::uint64_t> keyed(count), spare(count);
    for (std::uint32_t i = 0; i < count; ++i) {
        const auto coordinate = [&](std::size_t axis) { return std::bit_cast<float>(records[i * words + axis]); };
        const auto bits = std::bit_cast<std::uint32_t>(dot(Vec3{coordinate(0), coordinate(1), coordinate(2)}, along));
        keyed[i] = std::uint64_t{bits >> 31 != 0 ? ~bits : bits | 1U << 31} << 32 | i;
    }
    for (unsigned shift = 31; shift < 64; shift += 11, keyed.swap(spare)) {
        std::uint32_t starts[2048] = {};
        for (const std::uint64_t key : keyed) ++starts[key >> shift & 2047];
        std::exclusive_scan(std::begin(starts), std::end(starts), starts, 0U);
        for (const std::uint64_t key : keyed) spare[starts[key >> shift & 2047]++] = key;
    }
    std::vector<std::uint32_t> order(count);
    std::ranges::transform(keyed, order.begin(), [](std::uint64_t key) { return static_cast<std::uint32_t>(key); });
    return order;
}

} // namespace

Status DrawPasses::prepare(const Part& part) {
    if (part.kind == PartKind::splats) {
        DRFT_TRY(programs_.use(splat_source));
        return {};
    }
    for (const Pass pass : {Pass::depth, Pass::color}) DRFT_TRY(programs_.use(surface_source, features_of(part, pass)));
    return {};
}

void DrawPasses::bind_deformation(const Part& part, const Program& program) {
    if (part.instances) {
        bind_buffer_texture(Unit::instance_matrices, instance_texture_, GL_RGBA32F, name_of(part.instances));
        glUniform1i(program.first_instance, 0);
    }
    if (!part.joints.empty()) {
        glBindBuffer(GL_TEXTURE_BUFFER, joint_buffer_);
        glBufferData(GL_TEXTURE_BUFFER, static_cast<GLsizeiptr>(part.joints.size_bytes()), part.joints.data(),
                     GL_STREAM_DRAW);
        bind_buffer_texture(Unit::joint_matrices, joint_texture_, GL_RGBA32F, joint_buffer_);
    }
    if (part.morph_weights.empty()) return;
    Vec2 heaviest[most_active_morphs];
    for (std::size_t target = 0; target < part.morph_weights.size(); ++target) {
        Vec2& lightest = *std::ranges::min_element(heaviest, {}, [](Vec2 morph) { return std::fabs(morph.y); });
        if (std::fabs(part.morph_weights[target]) > std::fabs(lightest.y))
            lightest = {static_cast<float>(target), part.morph_weights[target]};
    }
    bind_buffer_texture(Unit::morph_deltas, morph_texture_, GL_R32F, name_of(part.morphs));
    glUniform1i(program.morph_stride, static_cast<GLint>(part.morph_target_count));
    glUniform2fv(program.morphs, most_active_morphs, &heaviest[0].x);
}

Result<const Program*> DrawPasses::bind_part(const QueuedPart& queued, Pass pass, const Mat4& clip_from_part) {
    const Part& part = queued.part;
    const Material& material = *part.material;
    const std::uint32_t features = features_of(part, pass);
    DRFT_TRY_ASSIGN(const Program* program, programs_.use(surface_source, features));
    glBindVertexArray(mesh_arrays_);
    bind_attributes(part, (features & depth_only) != 0);
    bind_deformation(part, *program);
    set_uniform(program->world_from_part, queued.world_from_part);
    set_uniform(program->clip_from_part, clip_from_part);

    const bool both_sides = material.double_sided || pass == Pass::shadow;
    set_enabled(GL_CULL_FACE, !both_sides && !part.mirrored_instances);
    glFrontFace(determinant(part.transform) < 0 ? GL_CW : GL_CCW);
    glUniform4f(program->coverage, material.opacity, material.cutout, part.reveal, both_sides ? 1 : 0);
    glUniform4f(program->response, material.reflectivity, material.roughness_scale, material.metallic_scale,
                material.occlusion_strength);
    glUniform4f(program->glass, material.tint.x, material.tint.y, material.tint.z, material.transmission);
    glUniform1f(program->frost, material.frost);
    for (const auto& [unit, texture] : {std::pair(Unit::albedo_map, part.albedo),
                                        {Unit::normal_map, part.normal_map},
                                        {Unit::orm_map, part.orm_map},
                                        {Unit::emissive_map, part.emissive_map}})
        if (texture) bind(unit, GL_TEXTURE_2D, name_of(texture));
    return program;
}

void DrawPasses::add_range(std::uint32_t first_index, std::uint32_t index_count) {
    if (counts_.empty() || first_index != range_end_) {
        starts_.push_back(as_pointer(std::uint64_t{4} * first_index));
        counts_.push_back(0);
    }
    counts_.back() += static_cast<GLsizei>(index_count);
    range_end_ = first_index + index_count;
}

void DrawPasses::draw_ranges(const Part& part, std::size_t instance_count) {
    base_vertices_.assign(counts_.size(), part.base_vertex);
    if (counts_.size() == 1)
        glDrawElementsInstancedBaseVertex(GL_TRIANGLES, counts_[0], GL_UNSIGNED_INT, starts_[0],
                                          static_cast<GLsizei>(instance_count), part.base_vertex);
    else
        glMultiDrawElementsBaseVertex(GL_TRIANGLES, counts_.data(), GL_UNSIGNED_INT, starts_.data(),
                                      static_cast<GLsizei>(counts_.size()), base_vertices_.data());
    ++statistics.draws;
    statistics.triangles += std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0}) / 3 * instance_count;
    counts_.clear();
    starts_.clear();
}

Status DrawPasses::draw_solid(std::span<const QueuedPart> queue, Pass pass, const Mat4& clip_from_world) {
    for (const QueuedPart& queued : queue) {
        const Part& part = queued.part;
        const Mat4 clip_from_part = clip_from_world * queued.world_from_part;
        const bool wanted = pass == Pass::wire ? part.kind != PartKind::splats : !part.blended();
        if (!wanted || !may_be_seen(clip_from_part, part.bounds)) continue;
        DRFT_TRY(bind_part(queued, pass, clip_from_part));
        if (part.pieces.size() < 2 || part.instances)
            add_range(part.first_index, part.index_count);
        else
            for (const PartPiece& submesh : part.pieces)
                if (may_be_seen(clip_from_part, submesh.bounds)) add_range(submesh.first_index, submesh.index_count);
        if (!counts_.empty()) draw_ranges(part, part.instances ? part.instance_matrices.size() : 1);
    }
    return {};
}

Status DrawPasses::draw_blended(std::span<const QueuedPart> queue, Pass pass, const Mat4& clip_from_world) {
    struct SortedDraw {
        float distance;
        const QueuedPart* queued;
        PartPiece submesh;
        std::size_t first_instance, instance_count;
    };
    std::vector<SortedDraw> draws;
    for (const QueuedPart& queued : queue) {
        const Part& part = queued.part;
        if (!part.blended() || part.kind == PartKind::splats) continue;
        const Mat4 clip_from_part = clip_from_world * queued.world_from_part;
        const auto add = [&](const PartPiece& submesh, std::size_t first_instance, std::size_t instance_count) {
            const float distance = length(transform_point(queued.world_from_part, centre(submesh.bounds)));
            if (may_be_seen(clip_from_part, submesh.bounds))
                draws.push_back({distance > 0 ? distance : 0, &queued, submesh, first_instance, instance_count});
        };
        const std::span<const Mat4> matrices = part.instance_matrices;
        const bool rigid = part.joints.empty() && part.morph_weights.empty() && !part.pieces.empty();
        if (!rigid || matrices.size() > most_sorted_instances)
            add({part.first_index, part.index_count, part.bounds}, 0, part.instances ? matrices.size() : 1);
        else if (!part.instances)
            for (const PartPiece& submesh : part.pieces) add(submesh, 0, 1);
        else
            for (std::size_t i = 0; i < matrices.size(); ++i)
                for (const auto& [first, count, bounds] : part.pieces)
                    add({first, count, transform_bounds(matrices[i], bounds)}, i, 1);
    }
    std::ranges::stable_sort(draws, std::greater(), &SortedDraw::distance);

    for (std::size_t i = 0; i < draws.size();) {
        const QueuedPart& queued = *draws[i].queued;
        const Part& part = queued.part;
        DRFT_TRY_ASSIGN(const Program* program, bind_part(queued, pass, clip_from_world * queued.world_from_part));
        glBlendFunc(GL_ONE, part.material->transmission > 0 ? GL_SRC1_COLOR : GL_ONE_MINUS_SRC_ALPHA);
        const bool one_by_one = part.instances || part.material->double_sided;
        for (; i < draws.size() && draws[i].queued == &queued; ++i) {
            const SortedDraw& draw = draws[i];
            add_range(draw.submesh.first_index, draw.submesh.index_count);
            if (!one_by_one) continue;
            glUniform1i(program->first_instance, static_cast<GLint>(draw.first_instance));
            if (part.material->double_sided) {
                // The far side of a closed shape goes first.
                glEnable(GL_CULL_FACE);
                glCullFace(GL_FRONT);
                draw_ranges(part, draw.instance_count);
                glCullFace(GL_BACK);
                add_range(draw.submesh.first_index, draw.submesh.index_count);
            }
            draw_ranges(part, draw.instance_count);
        }
        if (!one_by_one) draw_ranges(part, 1);
    }
    return {};
}

Status DrawPasses::draw_splats(const QueuedPart& queued, const Mat4& view_from_world) {
    const Part& part = queued.part;
    SplatOrder& order = resources_.splat_order(part.vertices);
    if (std::uint64_t{part.vertex_count} * part.words_per_splat > order.records.size() || part.words_per_splat < 8)
        return Error(ErrorCode::invalid_argument, "a part has more splats than were written");
    DRFT_TRY_ASSIGN(const Program* program, programs_.use(splat_source));
    glBindVertexArray(splat_arrays_);
    glBindBuffer(GL_ARRAY_BUFFER, order.far_to_near);

    const Mat4 view_from_part = view_from_world * queued.world_from_part;
    const Vec3 backward = normalize(Vec3{view_from_part.m[2], view_from_part.m[6], view_from_part.m[10]});
    if (order.sorted_count != part.vertex_count || dot(backward, order.sorted_along) < 0.99995F) {
        const std::vector<std::uint32_t> sorted =
            sort_splats(order.records, part.words_per_splat, part.vertex_count, backward);
        glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(4 * sorted.size()), sorted.data(), GL_STREAM_DRAW);
        order.sorted_count = part.vertex_count;
        order.sorted_along = backward;
    }
    glEnableVertexAttribArray(0);
    glVertexAttribIPointer(0, 1, GL_UNSIGNED_INT, 0, nullptr);
    glVertexAttribDivisor(0, 1);
    bind_buffer_texture(Unit::splat_records, splat_texture_, GL_RGBA32UI, name_of(part.vertices));
    glUniform1i(program->texels_per_splat, static_cast<GLint>(part.words_per_splat / 4));
    set_uniform(program->world_from_part, queued.world_from_part);
    glDisable(GL_CULL_FACE);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, static_cast<GLsizei>(part.vertex_count));
    ++statistics.draws;
    statistics.splats += part.vertex_count;
    return {};
}

} // namespace drft::render_detail
