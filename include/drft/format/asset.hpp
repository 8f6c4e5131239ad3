#pragma once

#include <drft/format/four_cc.hpp>
#include <drft/format/mesh.hpp>
#include <drft/format/motion.hpp>
#include <drft/format/network.hpp>
#include <drft/format/scene.hpp>
#include <drft/format/surface.hpp>

#include <optional>

namespace drft {

/// One mesh ordinal. The writer stores `assembly` if it is set, else `quantised` as it is, else `arrays`.
struct AssetMesh {
    /// When read, an assembly's expansion or a quantised mesh's values too, unless decoding was turned off.
    Mesh arrays = {};
    MorphTargets morph = {};
    std::optional<Assembly> assembly = {};
    /// When read, set only if decoding was turned off.
    std::optional<QuantisedMesh> quantised = {};
    /// For the writer, when it quantises `arrays`.
    Quantisation quantisation = {};
};

/// Where the writer puts an extension chunk. Those at one place keep their order.
enum class ChunkPlace : std::uint8_t {
    after_head,
    after_outlines, ///< And before all else.
    before_meshes,  ///< After the materials, hierarchy, clips and the like; before the first region or mesh.
    after_region,   ///< Directly after `regions[anchor]`, before the meshes that it brings in.
    after_mesh,     ///< Directly after `meshes[anchor]`.
    end,
};

/// A chunk of the caller's own. Its code is none of the container's, except that "MSHL" may be carried this way.
/// Start it with a lower-case letter, so that no later version of the container claims it.
struct ExtensionChunk {
    FourCc code = {};
    /// The payload is these, back to back. A reader gives exactly one.
    std::span<const Bytes> parts = {};
    ChunkPlace place = ChunkPlace::end;
    std::uint32_t anchor = 0;
    /// Of the payload's offset in the file: a power of two from 4 to 4,096. A reader gives 64 where the offset is a
    /// multiple of that, so that writing the asset again keeps it so.
    std::uint32_t alignment = 4;
    /// Makes readers that do not know the code refuse the file.
    bool required = false;
};

/// All that a file holds, as views. Text that was read is always valid UTF-8.
struct Asset {
    Head head = {};
    std::span<const AssetMesh> meshes = {};
    std::span<const std::uint32_t> kit = {}; ///< The ascending ordinals of meshes that only assemblies draw.
    std::span<const InstanceGroup> instances = {};
    std::span<const Mesh> outlines = {};      ///< Stand-ins for the whole asset, coarsest first.
    std::span<const Bytes> levels = {};       ///< Whole files, finest first. They are checked when they are opened.
    std::span<const Material> materials = {}; ///< None, or one for each mesh.
    std::span<const Texture> textures = {};
    std::optional<Splats> splats = {};
    std::optional<std::span<const Node>> nodes = {};
    std::span<const Skin> skins = {};
    std::span<const Clip> clips = {};
    std::span<const Light> lights = {};
    std::optional<LightVolume> light_volume = {};
    std::span<const HullPoints> colliders = {};
    std::span<const Substance> substances = {};
    std::span<const Region> regions = {};
    std::span<const DistanceField> fields = {};
    std::optional<NavigationMesh> navigation = {};
    std::span<const Network> networks = {};
    std::span<const OperatorGraph> graphs = {};
    std::span<const DecodeProgram> decode_programs = {};
    std::optional<Entities> entities = {};
    /// When read, every chunk that the reader passed over, in table order.
    std::span<const ExtensionChunk> extensions = {};
};

} // namespace drft
