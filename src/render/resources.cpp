#include "render/resources.hpp"

#include "base/internal/try.hpp"
#include "image/internal/codecs.hpp"
#include "load/internal/mips.hpp"

#include <algorithm>
#include <cinttypes>

namespace drft::render_detail {
namespace {

using load_detail::side_at_level;

GLenum internal_format(const TextureLayout& layout) {
    const auto by_space = [&](GLenum srgb, GLenum linear) { return layout.srgb ? srgb : linear; };
    if (!layout.blocks) return by_space(GL_SRGB8_ALPHA8, GL_RGBA8);
    switch (*layout.blocks) {
    case BlockFormat::bc1: return by_space(GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, GL_COMPRESSED_RGBA_S3TC_DXT1_EXT);
    case BlockFormat::bc2: return by_space(GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT, GL_COMPRESSED_RGBA_S3TC_DXT3_EXT);
    case BlockFormat::bc3: return by_space(GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT);
    case BlockFormat::bc4: return GL_COMPRESSED_RED_RGTC1;
    case BlockFormat::bc5: return GL_COMPRESSED_RG_RGTC2;
    default: return by_space(GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM, GL_COMPRESSED_RGBA_BPTC_UNORM);
    }
}

std::uint32_t limit_of(GLenum name) {
    GLint value = 0;
    glGetIntegerv(name, &value);
    return static_cast<std::uint32_t>(value);
}

} // namespace

Resources::Resources() : most_buffer_texels_(limit_of(GL_MAX_TEXTURE_BUFFER_SIZE)) {
    constexpr std::uint32_t s3tc = 1 << 1 | 1 << 2 | 1 << 3, rgtc = 1 << 4 | 1 << 5, bptc = 1 << 7;
    abilities_ = {.max_texture_side = limit_of(GL_MAX_TEXTURE_SIZE), .splats = true, .points_and_lines = true};
    constexpr std::uint32_t own_samplers = 7; // Shadows, occlusion, the scene, and two each of the volume and the sky.
    most_maps_ = limit_of(GL_MAX_TEXTURE_IMAGE_UNITS) - own_samplers;
    if (epoxy_has_gl_extension("GL_EXT_texture_compression_s3tc") && epoxy_has_gl_extension("GL_EXT_texture_sRGB"))
        abilities_.srgb_block_formats |= s3tc;
    if (epoxy_has_gl_extension("GL_ARB_texture_compression_bptc")) abilities_.srgb_block_formats |= bptc;
    abilities_.block_formats = abilities_.srgb_block_formats | rgtc;

    // A software rasteriser's anisotropic filter is many times slower than its trilinear one, and no sharper.
    const std::string_view driver = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
    if (epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic") && !driver.starts_with("llvmpipe"))
        glGetFloatv(GL_MAX_TEXTURE_MAX_ANISOTROPY_EXT, &most_anisotropy_);
}

GLuint Resources::sampler_for(const MapSampler& wanted) {
    if (wanted == MapSampler()) return 0;
    constexpr GLint wraps[] = {GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT};
    constexpr GLint filters[3][2] = {{GL_LINEAR_MIPMAP_LINEAR, GL_NEAREST_MIPMAP_LINEAR},
                                     {GL_LINEAR_MIPMAP_NEAREST, GL_NEAREST_MIPMAP_NEAREST},
                                     {GL_LINEAR, GL_NEAREST}};
    const auto at = [](const auto& list, auto choice) -> const auto& { return list[static_cast<std::size_t>(choice)]; };
    const std::array<GLint, 4> values = {at(wraps, wanted.wrap_u), at(wraps, wanted.wrap_v),
                                         at(at(filters, MipFilter::none), wanted.magnify),
                                         at(at(filters, wanted.mip), wanted.minify)};
    const auto [entry, is_new] = samplers_.try_emplace(values);
    if (!is_new) return entry->second;
    constexpr GLenum names[] = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_MAG_FILTER, GL_TEXTURE_MIN_FILTER};
    for (std::size_t i = 0; i < values.size(); ++i) glSamplerParameteri(entry->second, names[i], values[i]);
    if (most_anisotropy_ > 1 && wanted.magnify == MapFilter::linear && wanted.mip != MipFilter::none)
        glSamplerParameterf(entry->second, GL_TEXTURE_MAX_ANISOTROPY_EXT, std::min(4.0F, most_anisotropy_));
    return entry->second;
}

Result<BufferHandle> Resources::create_buffer(BufferUse use, std::uint64_t size) {
    const std::uint64_t texel_bytes = use == BufferUse::morphs ? 4 : 16;
    if (use != BufferUse::vertices && use != BufferUse::indices && size / texel_bytes > most_buffer_texels_)
        return Error(ErrorCode::limit_exceeded, "this OpenGL driver takes at most %" PRIu64 " bytes of them",
                     most_buffer_texels_ * texel_bytes);
    GlBuffer object;
    glBindBuffer(GL_COPY_WRITE_BUFFER, object);
    glBufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(size), nullptr, GL_STATIC_DRAW);
    DRFT_TRY(take_error("a buffer"));
    const BufferHandle handle = {object};
    if (use == BufferUse::splats) splats_[handle.value].records.reserve(size / 4);
    buffers_.emplace(handle.value, Buffer{std::move(object), size});
    buffer_bytes_ += size;
    return handle;
}

void Resources::write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes) {
    glBindBuffer(GL_COPY_WRITE_BUFFER, name_of(buffer));
    glBufferSubData(GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(offset), static_cast<GLsizeiptr>(bytes.size()),
                    bytes.data());
    if (const auto found = splats_.find(buffer.value); found != splats_.end()) {
        std::vector<std::uint32_t>& records = found->second.records;
        records.resize(std::max(records.size(), (offset + bytes.size() + 3) / 4));
        std::ranges::copy(bytes, reinterpret_cast<std::byte*>(records.data()) + offset);
        found->second.sorted_count = 0;
    }
}

void Resources::destroy_buffer(BufferHandle buffer) {
    if (const auto gone = buffers_.extract(buffer.value)) buffer_bytes_ -= gone.mapped().bytes;
    splats_.erase(buffer.value);
}

Result<TextureHandle> Resources::create_texture(const TextureLayout& layout) {
    TextureObject made = {{}, layout, 0};
    bind(Unit::scratch, GL_TEXTURE_2D, made.object);
    const GLint wrap = layout.wrap == TextureWrap::repeat ? GL_REPEAT : GL_CLAMP_TO_EDGE;
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wrap);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wrap);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, static_cast<GLint>(layout.level_count - 1));
    if (most_anisotropy_ > 1 && layout.anisotropy > 1)
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, std::min(layout.anisotropy, most_anisotropy_));

    for (std::uint32_t level = 0; level < layout.level_count; ++level) {
        const std::uint32_t width = side_at_level(layout.width, level), height = side_at_level(layout.height, level);
        glTexImage2D(GL_TEXTURE_2D, static_cast<GLint>(level), static_cast<GLint>(internal_format(layout)),
                     static_cast<GLsizei>(width), static_cast<GLsizei>(height), 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
        made.bytes += layout.blocks
                          ? image::block_level_bytes(static_cast<std::uint32_t>(*layout.blocks), width, height)
                          : std::uint64_t{4} * width * height;
    }
    DRFT_TRY(take_error("a texture"));
    const TextureHandle handle = {made.object};
    texture_bytes_ += made.bytes;
    textures_.emplace(handle.value, std::move(made));
    return handle;
}

void Resources::write_texture(TextureHandle texture, const TextureRows& rows) {
    const TextureLayout& layout = textures_.at(texture.value).layout;
    const auto level = static_cast<GLint>(rows.level), top = static_cast<GLint>(rows.first_row);
    const auto width = static_cast<GLsizei>(side_at_level(layout.width, rows.level));
    const auto height = static_cast<GLsizei>(rows.row_count);
    bind(Unit::scratch, GL_TEXTURE_2D, name_of(texture));
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 4);
    if (layout.blocks)
        glCompressedTexSubImage2D(GL_TEXTURE_2D, level, 0, top, width, height, internal_format(layout),
                                  static_cast<GLsizei>(rows.bytes.size()), rows.bytes.data());
    else
        glTexSubImage2D(GL_TEXTURE_2D, level, 0, top, width, height, GL_RGBA, GL_UNSIGNED_BYTE, rows.bytes.data());
}

void Resources::destroy_texture(TextureHandle texture) {
    if (const auto gone = textures_.extract(texture.value)) texture_bytes_ -= gone.mapped().bytes;
}

} // namespace drft::render_detail
