#include "mannequin.hpp"

#include <drft/format/mesh_builder.hpp>
#include <drft/format/writer.hpp>

#include "base/internal/try.hpp"

#include <vector>

namespace drft::viewer {
namespace {

/// From its joint to its tip.
struct Limb {
    SkinJoint joint;
    Vec3 from, to;
    float radius;
};

constexpr Limb limbs[] = {
    {{"hips", -1}, {0, 0.92F, 0}, {0, 1.12F, 0}, 0.135F},
    {{"chest", 0}, {0, 1.12F, 0}, {0, 1.5F, 0}, 0.15F},
    {{"head", 1}, {0, 1.52F, 0}, {0, 1.8F, 0}, 0.1F},
    {{"upper arm left", 1}, {0.17F, 1.44F, 0}, {0.38F, 1.22F, 0}, 0.05F},
    {{"forearm left", 3}, {0.38F, 1.22F, 0}, {0.62F, 0.97F, 0}, 0.042F},
    {{"thigh left", 0}, {0.095F, 0.92F, 0}, {0.11F, 0.5F, 0}, 0.075F},
    {{"shin left", 5}, {0.11F, 0.5F, 0}, {0.12F, 0.08F, 0}, 0.055F},
    {{"foot left", 6}, {0.12F, 0.05F, -0.05F}, {0.12F, 0.05F, 0.2F}, 0.048F},
    {{"upper arm right", 1}, {-0.17F, 1.44F, 0}, {-0.38F, 1.22F, 0}, 0.05F},
    {{"forearm right", 8}, {-0.38F, 1.22F, 0}, {-0.62F, 0.97F, 0}, 0.042F},
    {{"thigh right", 0}, {-0.095F, 0.92F, 0}, {-0.11F, 0.5F, 0}, 0.075F},
    {{"shin right", 10}, {-0.11F, 0.5F, 0}, {-0.12F, 0.08F, 0}, 0.055F},
    {{"foot right", 11}, {-0.12F, 0.05F, -0.05F}, {-0.12F, 0.05F, 0.2F}, 0.048F},
};

} // namespace

Result<Array<std::byte>> write_mannequin(std::span<const Clip> clips) {
    MeshBuilder builder;
    std::vector<SkinJoint> joints;
    std::vector<Mat4> binds;
    for (const auto& [joint, from, to, radius] : limbs) {
        const Vec3 up = normalize(to - from), right = normalize(cross(up, Vec3{0, 0.6F, 0.8F}));
        const float half_length = std::max(length(to - from) / 2 - 0.7F * radius, 0.01F);
        DRFT_TRY_ASSIGN(const OwnedMesh capsule,
                        MeshBuilder().add_capsule({}, radius, half_length, {{0.75F, 0.45F, 0.2F}}).build());
        builder.set_joint(static_cast<std::uint32_t>(joints.size()))
            .add_oriented_mesh(capsule.mesh, (from + to) * 0.5F, right, up, cross(right, up));
        joints.push_back(joint);
        binds.push_back(compose(-from, Quat{}, Vec3{1, 1, 1}));
    }
    DRFT_TRY_ASSIGN(const OwnedMesh built, builder.build());
    const AssetMesh mesh = {built.mesh};
    const Skin skin = {joints, binds};
    MemorySink sink;
    DRFT_TRY(write_asset({.meshes = {&mesh, 1}, .skins = {&skin, 1}, .clips = clips}, sink));
    return sink.take();
}

} // namespace drft::viewer
