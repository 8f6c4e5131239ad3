// The two halves of the split sum. A GGX lobe under even light reflects f0 A + f90 B, where, with h drawn from D n.h,
//     (A, B) = mean of (1 - w, w) x 4 V (n.l) (v.h) / (n.h),   w = (1 - v.h)^5.

#include "render/image_light.hpp"

#include "base/internal/try.hpp"
#include "image/internal/radiance.hpp"
#include "render/shaders.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace drft::render_detail {
namespace {

// The shaders know these too.
constexpr int table_side = 32, roughest_level = 5;
constexpr GLsizei cube_side = 256;

/// A point of a Fibonacci lattice on a disc: the share of the area within it, and its direction.
struct LatticePoint {
    float share, cosine, sine;
};
using Lattice = std::array<LatticePoint, 128>;

float sheen_alpha(float roughness) {
    return std::max(roughness * roughness, 0.0049F);
}

/// As in the shader. `alpha` is the roughness squared.
float hidden_fibres(float cosine, float alpha) {
    const float t = (1 - alpha) * (1 - alpha);
    const auto fit = [t](float x) {
        const float bend = std::lerp(3.82987F, 3.32435F, t) * std::pow(x, std::lerp(0.19823F, 0.16801F, t));
        return std::lerp(21.5473F, 25.3245F, t) / (1 + bend) - std::lerp(1.97760F, 1.27393F, t) * x -
               std::lerp(4.32054F, 4.85967F, t);
    };
    return std::exp(cosine < 0.5F ? fit(cosine) : 2 * fit(0.5F) - fit(1 - cosine));
}

/// `hidden` is `hidden_fibres` at each point's share, taken as a cosine.
Vec3 lobe_albedo_at(float facing, float roughness, const Lattice& lattice, std::span<const float> hidden) {
    const float a2 = roughness * roughness * roughness * roughness, sheen_power = 1 / sheen_alpha(roughness);
    const float hidden_from_view = hidden_fibres(facing, sheen_alpha(roughness));
    const Vec3 view = {std::sqrt(1 - facing * facing), 0, facing};
    const auto direction = [](const LatticePoint& point, float z) {
        const float radius = std::sqrt(std::max(1 - z * z, 0.0F));
        return Vec3{radius * point.cosine, radius * point.sine, z};
    };
    const auto masking = [&](float cosine) { return std::sqrt(cosine * cosine * (1 - a2) + a2); };
    Vec3 sum;
    for (std::size_t i = 0; i < lattice.size(); ++i) {
        const LatticePoint& point = lattice[i];
        const Vec3 between = direction(point, std::sqrt((1 - point.share) / (1 + (a2 - 1) * point.share)));
        const float along = dot(view, between), lit = 2 * along * between.z - facing;
        if (lit > 0) {
            const float weight = 2 * lit * along / (between.z * (lit * masking(facing) + facing * masking(lit)));
            const float away = 1 - along, grazing = away * away * away * away * away;
            sum += Vec3{1 - grazing, grazing, 0} * weight;
        }
        // Sheen is broad, so its light is drawn evenly from the hemisphere.
        const Vec3 toward = direction(point, point.share);
        const float peak = normalize(toward + view).z;
        sum.z += (2 + sheen_power) * std::pow(std::max(1 - peak * peak, 0.0F), sheen_power / 2) /
                 (4 * facing * (1 + hidden[i] + hidden_from_view));
    }
    sum = sum / static_cast<float>(lattice.size());
    const float excess = std::max(sum.x + sum.y, 1.0F);
    return {sum.x / excess, sum.y / excess, std::min(sum.z, 1.0F)};
}

void set_filters(GLenum target, GLint minify, GLint wrap_across) {
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, minify);
    glTexParameteri(target, GL_TEXTURE_WRAP_S, wrap_across);
    glTexParameteri(target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 4);
}

} // namespace

GlTexture make_lobe_albedo() {
    Lattice lattice;
    for (std::size_t i = 0; i < lattice.size(); ++i) {
        const auto number = static_cast<float>(i);
        constexpr float golden_angle = 2.3999632F;
        lattice[i] = {(number + 0.5F) / static_cast<float>(lattice.size()), std::cos(number * golden_angle),
                      std::sin(number * golden_angle)};
    }
    std::vector<Vec3> table;
    table.reserve(std::size_t{table_side} * table_side);
    for (int row = 0; row < table_side; ++row) {
        const float roughness = static_cast<float>(row) / (table_side - 1);
        std::array<float, std::tuple_size_v<Lattice>> hidden = {};
        for (std::size_t i = 0; i < hidden.size(); ++i)
            hidden[i] = hidden_fibres(lattice[i].share, sheen_alpha(roughness));
        for (int column = 0; column < table_side; ++column) {
            const float facing = std::max(static_cast<float>(column) / (table_side - 1), 0.005F);
            table.push_back(lobe_albedo_at(facing, roughness, lattice, hidden));
        }
    }
    GlTexture texture;
    bind(Unit::scratch, GL_TEXTURE_2D, texture);
    set_filters(GL_TEXTURE_2D, GL_LINEAR, GL_CLAMP_TO_EDGE);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA32F, table_side, table_side, 0, GL_RGB, GL_FLOAT, table.data());
    return texture;
}

Result<GlTexture> make_surroundings(Bytes file, const Limits& limits, Programs& programs) {
    // The cube has about this many texels round its equator, so twice that loses nothing.
    DRFT_TRY_ASSIGN(const image::RadianceImage source, image::decode_radiance(file, 8 * cube_side, limits));
    const GlTexture panorama;
    GlTexture cube;
    bind(Unit::scratch, GL_TEXTURE_CUBE_MAP, cube);
    set_filters(GL_TEXTURE_CUBE_MAP, GL_LINEAR_MIPMAP_LINEAR, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_CUBE_MAP, GL_TEXTURE_MAX_LEVEL, roughest_level);
    for (int level = 0; level <= roughest_level; ++level)
        for (GLenum face = 0; face < 6; ++face)
            glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, level, GL_RGBA16F, cube_side >> level,
                         cube_side >> level, 0, GL_RGBA, GL_FLOAT, nullptr);
    bind(Unit::scratch, GL_TEXTURE_2D, panorama);
    set_filters(GL_TEXTURE_2D, GL_LINEAR_MIPMAP_LINEAR, GL_REPEAT);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA32F, static_cast<GLsizei>(source.width), static_cast<GLsizei>(source.height),
                 0, GL_RGB, GL_FLOAT, source.texels.data());
    glGenerateMipmap(GL_TEXTURE_2D);
    DRFT_TRY(take_error("an environment map"));

    DRFT_TRY_ASSIGN(const Program* program, programs.use(screen_source, prefilter_pass));
    const GlFramebuffer framebuffer;
    const GlVertexArray no_arrays;
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glBindVertexArray(no_arrays);
    for (const int capability : {GL_BLEND, GL_SCISSOR_TEST, GL_CULL_FACE}) glDisable(static_cast<GLenum>(capability));
    for (int level = 0; level <= roughest_level; ++level) {
        glViewport(0, 0, cube_side >> level, cube_side >> level);
        glUniform1f(program->frost, std::pow(static_cast<float>(level) / roughest_level, 1.5F));
        for (GLenum face = 0; face < 6; ++face) {
            glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, cube,
                                   level);
            // A wider lobe needs more samples, and has fewer texels to pay for.
            glUniform2i(program->sampling, static_cast<GLint>(face), 16 << level);
            glDrawArrays(GL_TRIANGLES, 0, 3);
        }
    }
    DRFT_TRY(take_error("an environment map"));
    return cube;
}

} // namespace drft::render_detail
