#pragma once

#include "load/geometry.hpp"
#include "load/paging/catalogue.hpp"
#include "load/paging/fetcher.hpp"

namespace drft::load_detail {

/// One draw of a parcel: a mesh of its own, or copies of a shared one.
struct Drawn {
    std::uint32_t mesh = 0;
    std::uint32_t shared = no_ordinal; ///< The item that has the mesh, if this one has not.
    Geometry geometry = {};
    Copies copies = {};
    BufferHandle instances = {};
    OwnedMesh arrays = {}; ///< Until they have been uploaded.
};

/// What every mesh and picture is drawn with.
struct Setting {
    Array<Material> materials;
    Array<PictureUse> uses;
    std::span<const Light> lights = {}, unbaked_lights = {};
    const PackedLightVolume* light_volume = nullptr;

    const Material& material_of(std::uint32_t mesh) const {
        return mesh < materials.size() ? materials[mesh] : plain_material;
    }
};

/// All that parcels share.
struct Depot {
    PagerOptions options;
    LoaderOptions for_pictures = {};
    BackendAbilities abilities = {};
    std::optional<Catalogue> catalogue = {};
    const Setting* setting = nullptr; ///< Once it is resident.
};

/// One item, from the request for it until it is let go. As a job it checks and decodes what was fetched.
class Parcel final : public Job {
public:
    /// A chunk's bytes, in the mapped file or in memory of its own.
    struct Piece {
        const ChunkEntry* entry;
        Bytes bytes;
        Array<format_detail::CacheLine> memory;
    };

    Parcel(const Depot& depot, const Item& its_item);

    /// Frees what was needed only until the upload, and the pieces too unless something points into them.
    void drop_scraps();
    bool needs_pieces() const;

    const Item& item;
    Delivery delivery; ///< Its status is that of the whole attempt.
    Array<Piece> pieces;
    bool told_keeper = false;

    Array<Drawn> drawn;
    Array<PartPiece> far_pieces; ///< One for each region, within the first of `drawn`.
    Region region;
    Setting setting;
    Owned<ImageWork> picture;
    TextureHandle textures[space_count] = {};
    std::uint32_t uploaded = 0; ///< Of `drawn`, or of the picture's spaces.

private:
    void run() override;
    Status unpack();
    Status add_mesh(const Chunk& chunk);
    Status add_copies_of(std::uint32_t mesh, std::span<const Mat4> matrices);
    Status unpack_meshes();
    Status unpack_contents();
    Status unpack_setting();
    Status unpack_far_view();
    Status unpack_picture();

    const Depot& depot_;
    const Catalogue& catalogue_;
    Array<Chunk> chunks_;
    format_detail::Arena arena_;
};

} // namespace drft::load_detail
