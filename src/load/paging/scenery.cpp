#include "load/paging/scenery.hpp"

#include "base/internal/try.hpp"

namespace drft::load_detail {
namespace {

/// The far view's colours are in its vertices. It has sheets that are seen from both sides in the source.
constexpr Material far_material = {.color = {1, 1, 1}, .double_sided = true};

std::size_t upload_count(const Parcel& parcel) {
    return parcel.item.cargo == Cargo::picture ? std::size_t{space_count} : parcel.drawn.size();
}

} // namespace

bool Scenery::make_room() {
    const Catalogue& catalogue = *depot_.catalogue;
    if (!held_.resize(catalogue.items.size()) || !regions.reserve(catalogue.region_count())) return false;
    for (std::uint32_t region = 0; region < catalogue.region_count(); ++region)
        regions.push_back_reserved(catalogue.first_state(region));
    return true;
}

Status Scenery::queue_next(Parcel& parcel) {
    DrawBackend& backend = *depot_.options.backend;
    const std::uint32_t next = parcel.uploaded++;
    if (parcel.picture) {
        const ImageWork& picture = *parcel.picture;
        if (!picture.use.used_in[next]) return {};
        return send_picture(backend, parcel.textures[next], picture, static_cast<Space>(next),
                            picture.chains[next].first_within(depot_.abilities.max_texture_side), depot_.for_pictures,
                            transfers_);
    }
    Drawn& drawn = parcel.drawn[next];
    if (const Aabb bounds = drawn.geometry.piece.bounds; drawn.arrays.mesh.indices.size() >= 3)
        DRFT_TRY(send_geometry(backend, drawn.geometry, drawn.arrays.mesh, bounds, 0, transfers_));
    if (drawn.copies.matrices.empty()) return {};
    return send_buffer(backend, drawn.instances, BufferUse::instances, std::as_bytes(drawn.copies.matrices),
                       transfers_);
}

Result<bool> Scenery::add_slice(std::uint32_t item, Parcel& parcel) {
    if (parcel.item.cargo == Cargo::ground) {
        DRFT_TRY(depot_.options.keeper->add(parcel.item.region));
        return true;
    }
    begun_ = item;
    if (transfers_.empty() && parcel.uploaded < upload_count(parcel)) DRFT_TRY(queue_next(parcel));
    if (!transfers_.empty()) DRFT_TRY(transfers_.step(*depot_.options.backend));
    if (!transfers_.empty() || parcel.uploaded < upload_count(parcel)) return false;
    held_[item] = &parcel;
    begun_ = no_ordinal;
    return true;
}

void Scenery::remove(std::uint32_t item, Parcel& parcel) {
    if (item < held_.size()) held_[item] = nullptr;
    if (begun_ == item) {
        transfers_.clear();
        begun_ = no_ordinal;
    }
    if (std::exchange(parcel.told_keeper, false)) depot_.options.keeper->remove(parcel.item.region);
    if (parcel.uploaded == 0) return;
    DrawBackend& backend = *depot_.options.backend;
    for (TextureHandle& texture : parcel.textures) destroy(backend, texture);
    for (Drawn& drawn : parcel.drawn) {
        destroy(backend, drawn.geometry);
        destroy(backend, drawn.instances);
    }
}

const Setting* Scenery::setting() const {
    const Parcel* parcel = held(Catalogue::setting);
    return parcel != nullptr ? &parcel->setting : nullptr;
}

void Scenery::visit_item(std::uint32_t item, FunctionRef<void(const Part&)> visit) const {
    if (held_[item] == nullptr) return;
    const auto texture_of = [&](std::uint32_t picture, Space space) {
        const Parcel* parcel = held_[depot_.catalogue->picture(picture)];
        return parcel != nullptr ? parcel->textures[space] : TextureHandle{};
    };
    for (const Drawn& drawn : held_[item]->drawn) {
        if (drawn.shared != no_ordinal && held_[drawn.shared] == nullptr) continue;
        const Geometry& geometry = (drawn.shared != no_ordinal ? held_[drawn.shared]->drawn[0] : drawn).geometry;
        if (!geometry.vertices) continue;
        Part part = part_from(geometry, setting()->material_of(drawn.mesh), texture_of);
        if (drawn.instances) add_copies(part, drawn.copies, drawn.instances);
        visit(part);
    }
}

/// One part for each run of regions that show no level.
void Scenery::visit_far_view(FunctionRef<void(const Part&)> visit) const {
    const Parcel* parcel = held(Catalogue::far_view);
    if (parcel == nullptr || parcel->drawn.empty()) return;
    for (std::size_t first = 0, end = 0; first < regions.size(); first = ++end) {
        Part part = part_from(parcel->drawn[0].geometry, far_material, {});
        part.first_index = parcel->far_pieces[first].first_index;
        part.index_count = 0;
        part.bounds = {};
        for (; end < regions.size() && !regions[end].level; ++end) {
            part.index_count += parcel->far_pieces[end].index_count;
            part.bounds = merge(part.bounds, parcel->far_pieces[end].bounds);
        }
        part.pieces = std::span(parcel->far_pieces).subspan(first, end - first);
        if (part.index_count != 0) visit(part);
    }
}

void Scenery::visit_parts(FunctionRef<void(const Part&)> visit) const {
    visit_far_view(visit);
    if (setting() == nullptr) return;
    visit_item(Catalogue::loose, visit);
    for (std::uint32_t region = 0; region < regions.size(); ++region) {
        const std::optional<std::uint32_t> level = regions[region].level;
        if (level) visit_item(depot_.catalogue->level(region, *level), visit);
        if (level == 0U) visit_item(Catalogue::contents(region), visit);
    }
}

} // namespace drft::load_detail
