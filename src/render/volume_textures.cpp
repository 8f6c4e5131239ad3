#include "render/volume_textures.hpp"

#include "base/internal/elementary.hpp"

namespace drft::render_detail {

Status VolumeTextures::upload(const PackedLightVolume& packed) {
    if (packed.sample_count() > 1 << 25)
        return Error(ErrorCode::limit_exceeded, "the light volume is left out, since it has over 2^25 samples");
    Array<Vec4> light, direction;
    if (!light.resize_for_overwrite(packed.sample_count()) || !direction.resize_for_overwrite(packed.sample_count()))
        return out_of_memory("a light volume");
    const LightVolume volume = packed.decode_into(light, direction);
    origin_ = volume.origin;
    spacing_ = volume.spacing;
    for (const auto& [texture, samples] :
         {std::pair<GLuint, const Vec4*>(light_, light.data()), {direction_, direction.data()}}) {
        bind(Unit::scratch, GL_TEXTURE_3D, texture);
        glTexParameteri(GL_TEXTURE_3D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA16F, static_cast<GLsizei>(volume.dims.x),
                     static_cast<GLsizei>(volume.dims.y), static_cast<GLsizei>(volume.dims.z), 0, GL_RGBA, GL_FLOAT,
                     samples);
    }
    return take_error("a light volume");
}

void VolumeTextures::bind_for(const FrameOptions& options, FrameBlock& block) const {
    const auto [scale, offset] = options.light_placement;
    const Vec3 origin = to_float(to_double(origin_ * scale + offset) - options.camera.position);
    if (!is_finite(origin)) return;
    block.volume_origin = {origin.x, origin.y, origin.z, 1 / (spacing_ * scale)};
    block.volume_gain.x = options.light_gain * static_cast<float>(1 / pi);
    bind(Unit::volume_light, GL_TEXTURE_3D, light_);
    bind(Unit::volume_direction, GL_TEXTURE_3D, direction_);
}

} // namespace drft::render_detail
