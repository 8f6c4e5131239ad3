#pragma once

#include "support/check.hpp"

#include <drft/format/mesh_builder.hpp>
#include <drft/format/writer.hpp>

#include <deque>
#include <string>
#include <vector>

namespace drft::test {

/// A container put together by hand, for tests of what loads and draws it.
class ModelFile {
public:
    /// The mesh's arrays may be replaced afterwards.
    AssetMesh& add(const MeshBuilder& builder, const Material& material = {}) {
        materials.push_back(material);
        return meshes.emplace_back(AssetMesh{.arrays = build(builder)});
    }
    /// Upright, facing +Z, with the picture's top left at its own.
    AssetMesh& add_square(Vec3 centre, float half, const Paint& paint = {}, const Material& material = {}) {
        static constexpr Vec2 uvs[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
        const auto at = [&](float x, float y) { return centre + Vec3{x, y, 0} * half; };
        AssetMesh& mesh = add(MeshBuilder().add_quad(at(-1, -1), at(1, -1), at(1, 1), at(-1, 1), paint), material);
        mesh.arrays.uvs = uvs;
        return mesh;
    }
    Mesh build(const MeshBuilder& builder) { return built_.emplace_back(must(builder.build())).mesh; }

    /// Returns its ordinal.
    std::int32_t add_texture(Texture texture, Bytes image) {
        texture.image = images_.emplace_back(image.begin(), image.end());
        textures.push_back(texture);
        return static_cast<std::int32_t>(textures.size()) - 1;
    }
    /// Each texel is 0xAABBGGRR.
    std::int32_t add_texels(std::uint32_t width, const std::vector<std::uint32_t>& texels, std::string_view name = {}) {
        return add_texture({name, TextureCodec::raw, width, static_cast<std::uint32_t>(texels.size()) / width},
                           std::as_bytes(std::span(texels)));
    }

    std::string write(const WriteOptions& options = {}) {
        asset.meshes = meshes;
        asset.materials = materials;
        asset.textures = textures;
        asset.outlines = outlines;
        MemorySink sink;
        must(write_asset(asset, sink, options));
        return {reinterpret_cast<const char*>(sink.bytes().data()), sink.bytes().size()};
    }

    Asset asset;
    std::vector<AssetMesh> meshes;
    std::vector<Material> materials;
    std::vector<Texture> textures;
    std::vector<Mesh> outlines;

private:
    std::deque<OwnedMesh> built_;
    std::deque<std::vector<std::byte>> images_;
};

/// 187 overlapping boxes and balls over an outline, in seven kinds of surface of which two are blended. Only some have
/// each optional attribute.
inline ModelFile crowd_of_parts() {
    ModelFile file;
    const std::int32_t checks = file.add_texels(2, {0xFFFFFFFF, 0xFF2020C0, 0xFF2020C0, 0xFFFFFFFF}, "maps/checks.raw");
    const std::int32_t holes = file.add_texels(2, {0xFF20C020, 0x00000000, 0x80FFFFFF, 0xFF20C020}, "maps/holes.raw");
    const Material kinds[] = {{},
                              {.albedo = checks},
                              {.albedo = checks, .double_sided = true},
                              {.albedo = holes, .cutout = 0.4F},
                              {.orm_map = checks},
                              {.albedo = holes, .blend = true},
                              {.opacity = 0.5F}};
    for (int i = 0; i < 187; ++i) {
        const auto part = [&](int step, int count) {
            return static_cast<float>(i * step % count) / static_cast<float>(count);
        };
        const Vec3 centre = {8 * part(37, 187) - 4, 4 * part(91, 181), 4 * part(53, 191) - 2};
        const Paint paint = {{part(1, 5), part(1, 3), 0.6F}};
        MeshBuilder builder;
        if (i % 5 == 4) builder.set_roughness(0.2F).set_emissive_color(Vec3{1, 0, 0});
        if (i % 2 == 0)
            builder.add_box(centre, {0.3F, 0.2F, 0.25F}, paint);
        else
            builder.add_blob(
                centre, [](float, float) { return 0.35F; }, paint, 6, 4);
        file.add(builder, kinds[i % 7]);
    }
    file.outlines.push_back(file.build(MeshBuilder().add_box({0, 2, 0}, {3.5F, 1.5F, 1.5F})));
    return file;
}

} // namespace drft::test
