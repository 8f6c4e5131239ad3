#include "tests/load/hamlet.hpp"
#include "tests/load/rig.hpp"

#include <drft/load/pager.hpp>

namespace drft::test {
namespace {

/// Every corner that was drawn, where it was drawn, with the name of its material and whether it has a texture.
auto drawn_corners(const scenes::MemoryBackend& backend) {
    std::vector<std::tuple<float, float, float, std::string, bool>> all;
    const Mat4 once[1];
    for (const Part& part : backend.drawn) {
        for (const Mat4& instance : part.instances ? part.instance_matrices : std::span(once)) {
            for (std::size_t i = 0; i < part.index_count; ++i) {
                const Vec3 point = transform_point(part.transform * instance, backend.corner<Vec3>(part, i));
                all.emplace_back(point.x, point.y, point.z, part.material->name, bool(part.albedo));
            }
        }
    }
    std::ranges::sort(all);
    return all;
}

TEST(Policies, ALoaderAndAPagerDrawTheSameWorldAtItsFinest) {
    const GreyDecoder decoder;
    Rig rig(hamlet(), {.decoder = &decoder});
    must(rig.loader.finish());
    rig.loader.draw();

    ScriptedSource source(rig.file);
    scenes::MemoryBackend backend;
    Pager pager = must(Pager::create(source, {.backend = &backend, .decoder = &decoder}));
    const Focus focus = {.position = {32, 0, 32}, .pixels_per_radian = 1e6F};
    must(pager.finish({&focus, 1}));
    pager.draw();

    const auto loaded = drawn_corners(rig.backend);
    EXPECT_EQ(loaded.size(), 3 * (2048U + 12 + 12 + 24 * 80));
    EXPECT_TRUE(loaded == drawn_corners(backend));
}

TEST(Policies, CancellingInTheMiddleOfAnUploadFreesItAndKeepsThePreview) {
    ModelFile file;
    file.add_square({}, 1, {}, {.albedo = file.add_texels(512, std::vector<std::uint32_t>(512 * 512))});
    Rig rig(file.write(), {.upload_ms_per_frame = 0, .texture_preview = 8});
    while (rig.backend.textures.size() < 2) rig.loader.update(0);
    rig.loader.cancel();
    EXPECT_TRUE(fails(rig.loader.finish(), ErrorCode::cancelled, "cancelled"));
    ASSERT_EQ(rig.backend.textures.size(), 1U);
    EXPECT_EQ(rig.backend.textures.at(rig.loader.parts()[0].albedo.value).layout.width, 8U);
}

} // namespace
} // namespace drft::test
