#include "base/internal/try.hpp"
#include "load/decode/decode.hpp"
#include "load/loader/streaming_policy.hpp"

#include <algorithm>

namespace drft::load_detail {
namespace {

Placement place_by(const Fit& fit, const Aabb& bounds) {
    const Vec3 span = extent(bounds), middle = centre(bounds);
    const auto ratio = [](float allowed, float size) { return allowed / (size > 0 ? size : 1); };
    const float scale = std::min(ratio(fit.footprint, std::max(span.x, span.z)), ratio(fit.height, span.y));
    const Vec3 offset = {-scale * middle.x, fit.base_y - scale * bounds.min.y, -scale * middle.z};
    return scale > 0 && is_finite(offset) ? Placement{scale, offset} : Placement{};
}

Status offer_ktx2(const Chunk& chunk, const ResidencyContext& context) {
    using format_detail::Ktx2Record;
    format_detail::Arena arena(context.allocator);
    DRFT_TRY_ASSIGN(const std::span<const Ktx2Record> records,
                    format_detail::read_known_records<Ktx2Record>(chunk.payload(), arena));
    if (records.empty()) return {};
    DRFT_TRY(format_detail::check_ktx2(records, context.manifest.texture_count));
    context.hooks->on_ktx2(records[0].file, records[0].texture);
    return {};
}

Error no_memory_to_queue() {
    return out_of_memory("a load's queue");
}

} // namespace

Status StreamingPolicy::on_table(const ChunkTable& table) {
    const Manifest& manifest = table.manifest();
    DRFT_TRY(set.reserve(manifest, /*all_meshes=*/true));
    DRFT_TRY(kit_.reserve(table));
    const bool has_assemblies = std::ranges::count(table.entries(), FourCc("MSHC"), &ChunkEntry::code) != 0;
    if (!paging_.resize(has_assemblies ? manifest.mesh_count : 0) || !image_names_.resize(manifest.texture_count))
        return out_of_memory("a file's parts");
    arrived_table_ = &table;
    return {};
}

Status StreamingPolicy::on_chunk(Chunk chunk) {
    if (const Kit* kit = chunk.get<Kit>()) kit_.list(*kit);
    if (is_mesh_code(chunk.entry().code) && kit_.find(chunk.entry().ordinal) != nullptr)
        return kit_.add(std::move(chunk), decode_budget_);
    return arrivals_.push_back(std::move(chunk)) ? Status() : out_of_memory("a file's chunks");
}

Status StreamingPolicy::take_arrivals() {
    progress.received_bytes = stream_->received_bytes();
    if (table_ == nullptr && arrived_table_ != nullptr) {
        context_.take_table(*arrived_table_);
        const Manifest& manifest = context_.manifest;
        DRFT_TRY(set.reserve_parts(manifest.mesh_count));
        table_ = arrived_table_;
        progress.phase = LoadPhase::manifest;
        progress.total_bytes = manifest.total_bytes;
        progress.parts_total = manifest.mesh_count;
        progress.images_total = manifest.texture_count;
        for (const FourCc code : {FourCc("MATL"), format_detail::MaterialTable::code})
            awaits_materials_ += std::min(table_->count(code), 1U);
        awaits_instances_ = table_->count("INST") != 0;
    }
    for (Chunk& chunk : arrivals_) DRFT_TRY(take(chunk));
    arrivals_.clear();
    set.pose();
    outcome_ = stream_->outcome();
    return {};
}

Status StreamingPolicy::take(Chunk& chunk) {
    const ChunkEntry& entry = chunk.entry();
    if (is_mesh_code(entry.code)) return take_mesh(chunk);
    if (entry.code == "LODM") {
        progress.phase = LoadPhase::outline;
        if (!options_.outline) return {};
        finest_outline_ = std::max(finest_outline_, entry.ordinal);
        return request_chunk(geometry_lane, /*paced=*/false, chunk);
    }
    if (const auto* texture = chunk.get<Texture>()) {
        progress.phase = LoadPhase::textures;
        if (!image_names_[entry.ordinal].emplace(options_.allocator).append(texture->name))
            return out_of_memory("an image's name");
        return request_chunk(image_lane, /*paced=*/true, chunk);
    }
    if (const auto* block = chunk.get<SplatBlock>()) {
        progress.phase = LoadPhase::geometry;
        take_bounds(block->splats.bounds);
        return request_chunk(geometry_lane, /*paced=*/false, chunk);
    }
    if (entry.code == format_detail::VertexRecord::code) {
        DRFT_TRY(request(geometry_lane, {ChunkEntry(entry), StagedVertices{std::move(chunk)}}));
        return {};
    }
    if (SceneData::takes(chunk)) return take_scene_chunk(chunk);
    if (options_.hooks == nullptr) return {};
    if (entry.code != format_detail::Ktx2Record::code)
        options_.hooks->on_other_chunk(chunk);
    else if (const Status offered = offer_ktx2(chunk, context_); !offered)
        warn(offered.error().within("a KTX2 file is left out"));
    return {};
}

Status StreamingPolicy::take_mesh(Chunk& chunk) {
    const ChunkEntry entry = chunk.entry();
    progress.phase = LoadPhase::geometry;
    if (!is_paged(entry.ordinal)) {
        if (!paging_.empty()) paging_[entry.ordinal].arrived = true;
        return request_chunk(geometry_lane, /*paced=*/true, chunk);
    }
    PagingState& mesh = paging_[entry.ordinal];
    mesh.assembly = *chunk.get<Assembly>();
    DRFT_TRY(take_scene_chunk(chunk));
    mesh.arrived = true;
    ++progress.parts_done;
    done_bytes_ += entry.size;
    page_mesh(entry.ordinal, mesh.wanted);
    return {};
}

Status StreamingPolicy::take_scene_chunk(Chunk& chunk) {
    const auto on_warning = [&](const Error& error) { warn(error); };
    DRFT_TRY_ASSIGN(const Chunk* kept, set.scene.add(std::move(chunk), context_.manifest, options_.hooks, on_warning));
    if (const auto* region = kept->get<Region>()) return take_region(*region);
    if (const auto* morph = kept->get<MeshMorph>()) {
        set.mesh(morph->mesh).morph.targets = morph->targets;
        DRFT_TRY(request_morph(kept->entry(), *morph));
    } else if (kept->entry().code == format_detail::MorphRecord::code && kept->entry().ordinal == 0) {
        // A mesh that turns out to have further targets is sent all of them.
        for (const MeshMorph& earlier : set.scene.morphs)
            if (const auto* record = set.scene.morph_record(earlier.mesh);
                record != nullptr && record->targets.size() > earlier.targets.target_count)
                DRFT_TRY(request_morph(kept->entry(), earlier));
    } else if (kept->entry().code == format_detail::MaterialTable::code && kept->entry().ordinal == 0) {
        --awaits_materials_;
        changed_ = true;
    } else if (const auto* groups = kept->get<std::span<const InstanceGroup>>()) {
        for (const InstanceGroup& group : *groups) set.mesh(group.mesh).device.instances.matrices = group.matrices;
        awaits_instances_ = false;
    } else if (kept->get<std::span<const Material>>() != nullptr) {
        progress.phase = LoadPhase::materials;
        --awaits_materials_;
    } else if (const auto* kit = kept->get<Kit>()) {
        progress.parts_total -= static_cast<std::uint32_t>(kit->pieces.size());
    } else if (const auto* head = kept->get<Head>(); head != nullptr && progress.parts_total != 0) {
        take_bounds(head->bounds);
    }
    return {};
}

Status StreamingPolicy::request_morph(const ChunkEntry& entry, const MeshMorph& morph) {
    DRFT_TRY(
        request(geometry_lane, {entry, StagedMorph{morph.mesh, {morph.targets}, set.scene.morph_record(morph.mesh)}}));
    return {};
}

void StreamingPolicy::take_bounds(const Aabb& more) {
    if (is_finite(more.min) && is_finite(more.max)) bounds = merge(bounds, more);
    if (placement) return;
    const auto [scale, offset] = placement.emplace(fit_ && !is_empty(bounds) ? place_by(*fit_, bounds) : Placement{});
    set.transform = {{scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, scale, 0, offset.x, offset.y, offset.z, 1}};
    changed_ = true;
}

Status StreamingPolicy::take_region(const Region& region) {
    RegionEntry entry = {.id = region.id, .index = static_cast<std::uint32_t>(regions.size())};
    DRFT_TRY(set.add_props(entry, region.props));
    if (!set.regions.reserve_more(1) || !regions.push_back(region)) return out_of_memory("a region");
    RegionEntry* place = std::ranges::lower_bound(set.regions, region.id, {}, &RegionEntry::id);
    set.regions.push_back_reserved(std::move(entry));
    std::rotate(place, &set.regions.back(), set.regions.end());

    bool claims_a_part = false;
    const auto claim = [&](std::uint32_t ordinal) {
        MeshEntry& mesh = set.mesh(ordinal);
        claims_a_part |= !std::exchange(mesh.in_region, true) && mesh.state == EntryState::resident;
    };
    for (const RegionLevel& level : region.levels) {
        const bool paged = std::ranges::all_of(level.meshes, [&](std::uint32_t mesh) {
            return table_->find("MSHC", mesh)->code == "MSHC" && !paging_[mesh].arrived;
        });
        for (const std::uint32_t mesh : level.meshes) {
            claim(mesh);
            if (paged) paging_[mesh].paged = true;
            has_paged_ |= paged;
        }
    }
    for (const InstanceGroup& group : region.props) claim(group.mesh);
    if (claims_a_part) {
        const auto gone = std::ranges::remove_if(set.loose, [&](auto mesh) { return set.mesh(mesh).in_region; });
        set.loose.truncate(set.loose.size() - gone.size());
        changed_ = true;
    }
    choose_level(*place);
    for (std::uint32_t batch = 0; batch < region.props.size(); ++batch) {
        const auto& [mesh, matrices] = region.props[batch];
        DRFT_TRY(request(props_lane, {{}, StagedProps{region.id, batch, mesh, {}, {matrices}}}));
    }
    return {};
}

Status StreamingPolicy::request_chunk(LaneName lane, bool paced, Chunk& chunk) {
    Resource* resource = manager_.create(
        {.lane = lane, .file_bytes = chunk.entry().size, .expanded_bytes = chunk.entry().payload_size, .paced = paced});
    if (resource == nullptr) return no_memory_to_queue();
    // After a failure the load stops, which evicts it.
    DRFT_TRY(stage(*resource, std::move(chunk), context_));
    manager_.submit(*resource);
    return {};
}

/// For what lies in a chunk that the scene keeps.
Result<Resource*> StreamingPolicy::request(LaneName lane, Staged staged) {
    Resource* resource = manager_.create({.lane = lane});
    if (resource == nullptr) return no_memory_to_queue();
    if (!resource->staged.resize(1)) {
        manager_.evict(*resource);
        return no_memory_to_queue();
    }
    resource->staged[0] = std::move(staged);
    manager_.submit(*resource);
    return resource;
}

std::optional<std::string_view> StreamingPolicy::image_name(std::uint32_t ordinal) const {
    const std::optional<Array<char>>& name = image_names_[ordinal];
    return name ? std::optional(std::string_view(name->data(), name->size())) : std::nullopt;
}

} // namespace drft::load_detail
