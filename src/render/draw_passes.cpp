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
/// Each costs a pass over the image. Past this many, glass no longer shows the glass behind it.
constexpr int most_scene_copies = 3;

GLenum mode_of(const Part& part) {
    return part.kind == PartKind::points ? GL_POINTS : part.kind == PartKind::lines ? GL_LINES : GL_TRIANGLES;
}

Features shape_features(const Part& part) {
    return when(static_cast<bool>(part.instances), instanced) | when(!part.joints.empty(), skinned) |
           when(!part.morph_weights.empty(), morphed) | when(part.kind == PartKind::points, points);
}

Features engine_features(const Part& part, Pass pass) {
    const Material& material = *part.material;
    const auto with = [](TextureHandle map, Feature feature) { return when(static_cast<bool>(map), feature); };
    const Features shape = shape_features(part);
    if (pass == Pass::wire) return shape | depth_only | wire;
    const bool cuts = material.cutout > 0 && part.albedo;
    const Features holes = when(cuts || material.cutout > 1 || part.reveal < 1 || part.mirrored_instances, discards);
    if (pass == Pass::shadow || pass == Pass::depth) return shape | holes | when(cuts, with_albedo_map) | depth_only;
    return shape | holes | with(part.albedo, with_albedo_map) | with(part.normal_map, with_normal_map) |
           with(part.orm_map, with_orm_map) | with(part.emissive_map, with_emissive_map) |
           when((part.attributes & (bit_of(Attribute::grain) | bit_of(Attribute::relief))) != 0, grained) |
           when(part.blended(), blended) | when(material.transmission > 0, glass) |
           when(pass == Pass::lit_color, with_lights);
}

/// How far apart its points would be if they covered a surface of its size.
float point_spacing(const Part& part) {
    const Vec3 size = extent(part.pieces.size() == 1 ? part.pieces[0].bounds : part.bounds);
    const float area = std::max(size.x * size.y + size.y * size.z + size.z * size.x, dot(size, size) / 100);
    return std::sqrt(area / static_cast<float>(part.index_count)) * length(part.transform.column(0));
}

/// Glass says for itself what stays of each channel. The image's alpha is the share that is to be tone-mapped.
void set_blending(bool is_glass, bool is_tone_mapped) {
    const GLenum kept = is_glass ? GL_SRC1_COLOR : GL_ONE_MINUS_SRC_ALPHA;
    glBlendFuncSeparate(GL_ONE, kept, is_tone_mapped ? GL_ONE : GL_ZERO, kept);
}

void bind_second_uvs(const Part& part) {
    constexpr auto location = static_cast<GLuint>(Attribute::specular);
    if (!part.second_uvs) return glDisableVertexAttribArray(location);
    glBindBuffer(GL_ARRAY_BUFFER, name_of(part.second_uvs));
    glEnableVertexAttribArray(location);
    glVertexAttribPointer(location, 2, GL_FLOAT, GL_FALSE, 0, nullptr);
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
    for (const Pass pass : {Pass::depth, Pass::color})
        DRFT_TRY(uses_gltf || part.pbr != nullptr ? use_gltf_shading(part, pass) : use_engine_shading(part, pass));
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
    active_morphs_.clear();
    for (std::size_t target = 0; target < std::min(part.morph_weights.size(), most_morph_targets); ++target)
        if (part.morph_weights[target] != 0)
            active_morphs_.push_back({static_cast<float>(target), part.morph_weights[target]});
    glBindBuffer(GL_TEXTURE_BUFFER, weight_buffer_);
    glBufferData(GL_TEXTURE_BUFFER, static_cast<GLsizeiptr>(active_morphs_.size() * sizeof(Vec2)),
                 active_morphs_.data(), GL_STREAM_DRAW);
    bind_buffer_texture(Unit::morph_weights, weight_texture_, GL_RG32F, weight_buffer_);
    bind_buffer_texture(Unit::morph_deltas, morph_texture_, GL_R32F, name_of(part.morphs));
    if (part.morph_normals)
        bind_buffer_texture(Unit::morph_normals, normal_texture_, GL_R32F, name_of(part.morph_normals));
    glUniform1i(program.morph_stride, static_cast<GLint>(part.morph_target_count));
    glUniform1i(program.morph_count, static_cast<GLint>(active_morphs_.size()));
}

bool DrawPasses::is_blended(const Part& part) const {
    return uses_gltf && part.kind != PartKind::splats ? PbrSurface(part, 0).is_blended() : part.blended();
}

bool DrawPasses::is_double_sided(const Part& part) const {
    return uses_gltf && part.pbr != nullptr ? part.pbr->has(PbrMaterial::double_sided) : part.material->double_sided;
}

Result<const Program*> DrawPasses::use_engine_shading(const Part& part, Pass pass) {
    const Material& material = *part.material;
    DRFT_TRY_ASSIGN(const Program* program, programs_.use(engine_shading_source, engine_features(part, pass)));
    glUniform4f(program->coverage, material.opacity, material.cutout, part.reveal,
                material.double_sided || pass == Pass::shadow ? 1 : 0);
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

Result<const Program*> DrawPasses::use_gltf_shading(const Part& part, Pass pass) {
    const PbrSurface surface(part, resources_.most_maps());
    const PbrMaterial& material = surface.material();
    const bool cuts = material.alpha == AlphaMode::mask;
    Features features = surface.features();
    if (pass == Pass::shadow || pass == Pass::depth)
        features = gltf | depth_only | when(cuts, features & feature_of(MapSlot::base_color));
    else if ((features & unlit) == 0)
        features |= when(pass == Pass::lit_color, with_lights) | when(has_surroundings, with_surroundings) |
                    when(part.morph_normals && !part.morph_weights.empty(), morphed_normals);
    features |= shape_features(part) | when(cuts || part.reveal < 1 || part.mirrored_instances, discards);
    DRFT_TRY_ASSIGN(const Program* program, programs_.use(gltf_shading_source, features));
    glUniform4f(program->coverage, material.base_color.w, cuts ? material.alpha_cutoff : 0, part.reveal,
                material.has(PbrMaterial::double_sided) || pass == Pass::shadow || mode_of(part) != GL_TRIANGLES ? 1
                                                                                                                 : 0);
    if ((features & depth_only) == 0) {
        const auto factors = surface.factors();
        glUniform4fv(program->factors, static_cast<GLsizei>(factors.size()), &factors[0].x);
    }
    Vec4 rows[2 * map_slot_count];
    GLuint count = 0;
    for (const auto& [slot, texture, uv_set, sampler, matrix] : surface.maps()) {
        if ((features & feature_of(slot)) == 0) continue;
        const GLuint unit = static_cast<GLuint>(Unit::first_map) + count;
        bind(static_cast<Unit>(unit), GL_TEXTURE_2D, name_of(texture));
        glBindSampler(unit, resources_.sampler_for(sampler));
        rows[std::size_t{2} * count] = {matrix.to_u.x, matrix.to_u.y, matrix.to_u.z, static_cast<float>(uv_set)};
        rows[std::size_t{2} * count++ + 1] = {matrix.to_v.x, matrix.to_v.y, matrix.to_v.z, 0};
    }
    glUniform4fv(program->map_rows, static_cast<GLsizei>(2 * count), &rows[0].x);
    return program;
}

Result<const Program*> DrawPasses::bind_part(const QueuedPart& queued, Pass pass, const Mat4& clip_from_part) {
    const Part& part = queued.part;
    const bool is_gltf = uses_gltf && pass != Pass::wire;
    DRFT_TRY_ASSIGN(const Program* program, is_gltf ? use_gltf_shading(part, pass) : use_engine_shading(part, pass));
    glBindVertexArray(mesh_arrays_);
    bind_attributes(part, pass != Pass::color && pass != Pass::lit_color);
    if (is_gltf) bind_second_uvs(part);
    bind_deformation(part, *program);
    set_uniform(program->world_from_part, queued.world_from_part);
    set_uniform(program->clip_from_part, clip_from_part);
    if (part.kind == PartKind::points)
        glUniform3f(program->point_size, 1.5F * point_spacing(part) * pixels_per_radian, 1.5F * supersampling,
                    6 * supersampling);
    set_enabled(GL_CULL_FACE, !is_double_sided(part) && pass != Pass::shadow && !part.mirrored_instances);
    glFrontFace(determinant(part.transform) < 0 ? GL_CW : GL_CCW);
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
        glDrawElementsInstancedBaseVertex(mode_of(part), counts_[0], GL_UNSIGNED_INT, starts_[0],
                                          static_cast<GLsizei>(instance_count), part.base_vertex);
    else
        glMultiDrawElementsBaseVertex(mode_of(part), counts_.data(), GL_UNSIGNED_INT, starts_.data(),
                                      static_cast<GLsizei>(counts_.size()), base_vertices_.data());
    ++statistics.draws;
    if (mode_of(part) == GL_TRIANGLES)
        statistics.triangles += std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0}) / 3 * instance_count;
    counts_.clear();
    starts_.clear();
}

Status DrawPasses::draw_solid(std::span<const QueuedPart> queue, Pass pass, const Mat4& clip_from_world) {
    for (const QueuedPart& queued : queue) {
        const Part& part = queued.part;
        const Mat4 clip_from_part = clip_from_world * queued.world_from_part;
        // Points and lines have no area to shade anything with.
        if (mode_of(part) != GL_TRIANGLES && pass != Pass::color && pass != Pass::lit_color) continue;
        const bool wanted = pass == Pass::wire ? part.kind != PartKind::splats : !is_blended(part);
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

Status DrawPasses::draw_blended(std::span<const QueuedPart> queue, Pass pass, const Mat4& clip_from_world,
                                FunctionRef<void()> copy_scene) {
    struct SortedDraw {
        float distance;
        const QueuedPart* queued;
        PartPiece submesh;
        std::size_t first_instance, instance_count;
    };
    std::vector<SortedDraw> draws;
    for (const QueuedPart& queued : queue) {
        const Part& part = queued.part;
        if (!is_blended(part) || part.kind == PartKind::splats) continue;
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

    int copies = 0;
    for (std::size_t i = 0; i < draws.size();) {
        const QueuedPart& queued = *draws[i].queued;
        const Part& part = queued.part;
        if (uses_gltf) {
            const PbrSurface surface(part, resources_.most_maps());
            if (surface.refracts() && copies++ < most_scene_copies) copy_scene();
            glDepthMask(surface.writes_depth() ? GL_TRUE : GL_FALSE);
            set_blending(surface.transmits(), !surface.material().has(PbrMaterial::unlit));
        } else {
            set_blending(part.material->transmission > 0, true);
        }
        DRFT_TRY_ASSIGN(const Program* program, bind_part(queued, pass, clip_from_world * queued.world_from_part));
        const bool both_sides = is_double_sided(part) && mode_of(part) == GL_TRIANGLES;
        const bool one_by_one = part.instances || both_sides;
        for (; i < draws.size() && draws[i].queued == &queued; ++i) {
            const SortedDraw& draw = draws[i];
            add_range(draw.submesh.first_index, draw.submesh.index_count);
            if (!one_by_one) continue;
            glUniform1i(program->first_instance, static_cast<GLint>(draw.first_instance));
            if (both_sides) {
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
    glDepthMask(GL_FALSE);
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
    set_blending(false, false);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, static_cast<GLsizei>(part.vertex_count));
    ++statistics.draws;
    statistics.splats += part.vertex_count;
    return {};
}

} // namespace drft::render_detail
