#pragma once

#include <drft/load/backend.hpp>

#include "render/gl.hpp"

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

namespace drft::render_detail {

inline GLuint name_of(BufferHandle handle) {
    return static_cast<GLuint>(handle.value);
}
inline GLuint name_of(TextureHandle handle) {
    return static_cast<GLuint>(handle.value);
}

/// A capture's records again, for sorting, and their order from the last place that they were seen from.
struct SplatOrder {
    std::vector<std::uint32_t> records;
    GlBuffer far_to_near;
    std::uint32_t sorted_count = 0;
    Vec3 sorted_along;
};

/// The buffers and textures that loaders make. A handle is the OpenGL name.
class Resources {
public:
    Resources();

    const BackendAbilities& abilities() const { return abilities_; }
    std::uint64_t buffer_bytes() const { return buffer_bytes_; }
    std::uint64_t texture_bytes() const { return texture_bytes_; }
    SplatOrder& splat_order(BufferHandle records) { return splats_[records.value]; }
    /// How many maps a glTF material may sample beside the renderer's own textures.
    std::size_t most_maps() const { return most_maps_; }
    /// 0 for the usual one, so that the texture's own parameters apply.
    GLuint sampler_for(const MapSampler& wanted);

    Result<BufferHandle> create_buffer(BufferUse use, std::uint64_t size);
    void write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes);
    void destroy_buffer(BufferHandle buffer);
    Result<TextureHandle> create_texture(const TextureLayout& layout);
    void write_texture(TextureHandle texture, const TextureRows& rows);
    void destroy_texture(TextureHandle texture);

private:
    struct Buffer {
        GlBuffer object;
        std::uint64_t bytes;
    };
    struct TextureObject {
        GlTexture object;
        TextureLayout layout;
        std::uint64_t bytes;
    };

    BackendAbilities abilities_;
    float most_anisotropy_ = 1;
    std::uint64_t most_buffer_texels_ = 0;
    std::size_t most_maps_ = 0;
    std::map<std::array<GLint, 4>, GlSampler> samplers_;
    std::unordered_map<std::uint64_t, Buffer> buffers_;
    std::unordered_map<std::uint64_t, TextureObject> textures_;
    std::unordered_map<std::uint64_t, SplatOrder> splats_;
    std::uint64_t buffer_bytes_ = 0, texture_bytes_ = 0;
};

} // namespace drft::render_detail
