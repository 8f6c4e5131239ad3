#include "base/internal/try.hpp"
#include "format/internal/moving_lights.hpp"
#include "load/load.hpp"

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

Placement place_by(const Fit& fit, const Aabb& bounds) {
    const Vec3 span = extent(bounds), middle = centre(bounds);
    const auto ratio = [](float room, float size) { return room / (size > 0 ? size : 1); };
    const float scale = std::min(ratio(fit.footprint, std::max(span.x, span.z)), ratio(fit.height, span.y));
    const Vec3 offset = {-scale * middle.x, fit.base_y - scale * bounds.min.y, -scale * middle.z};
    return scale > 0 && is_finite(offset) ? Placement{scale, offset} : Placement{};
}

template <class T>
Status append(Array<T>& array, T item) {
    if (!array.push_back(std::move(item))) return out_of_memory("a file's chunks");
    return {};
}

} // namespace

Status Load::take_arrivals() {
    progress.received_bytes = intake_->received_bytes();
    if (table_ == nullptr && intake_->table() != nullptr) {
        const Manifest& manifest = intake_->table()->manifest();
        if (!model.parts.reserve(std::size_t{manifest.mesh_count} + 2) || !model.shown.reserve(manifest.mesh_count))
            return out_of_memory("a file's parts");
        table_ = intake_->table();
        progress.phase = LoadPhase::manifest;
        progress.total_bytes = manifest.total_bytes;
        progress.parts_total = manifest.mesh_count;
        progress.images_total = manifest.texture_count;
        awaits_materials_ = table_->count("MATL") != 0;
        awaits_instances_ = table_->count("INST") != 0;
    }
    for (Chunk& chunk : intake_->arrivals()) DRFT_TRY(take(chunk));
    intake_->arrivals().clear();
    outcome_ = intake_->outcome();
    return {};
}

Status Load::take(Chunk& chunk) {
    const ChunkEntry entry = chunk.entry();
    if (is_mesh_code(entry.code)) return take_mesh(chunk);
    if (entry.code == "LODM") {
        progress.phase = LoadPhase::outline;
        if (!workshop_.options.outline) return {};
        finest_outline_ = std::max(finest_outline_, entry.ordinal);
        return enqueue(parts_, MeshWork{.ordinal = entry.ordinal, .is_outline = true, .chunk = std::move(chunk)},
                       entry.size);
    }
    if (const auto* texture = chunk.get<Texture>()) {
        progress.phase = LoadPhase::textures;
        ImageSlot& slot = model.images[entry.ordinal];
        slot.name = Array<char>(model.allocator);
        if (!slot.name.append(texture->name)) return out_of_memory("a picture's name");
        slot.named = true;
        return enqueue(images_, ImageWork{.ordinal = entry.ordinal, .chunk = std::move(chunk)}, entry.size);
    }
    if (const auto* block = chunk.get<SplatBlock>()) {
        progress.phase = LoadPhase::geometry;
        take_bounds(block->splats.bounds);
        return enqueue(parts_, SplatWork{std::move(chunk)}, entry.size);
    }
    const bool is_motion = entry.code == "xANM" || entry.code == "xMOR" || entry.code == "xPLC";
    const bool lists_lights = entry.code == format_detail::MovingLights::code;
    if (entry.code != "LODF" && !is_motion && !lists_lights &&
        (chunk.get<std::monostate>() || entry.code == "NNET" || entry.code == "NGRF")) {
        if (workshop_.options.hooks != nullptr) workshop_.options.hooks->on_other_chunk(chunk);
        return {};
    }

    // The rest are kept, before anything points into them.
    const bool repeats = is_motion || lists_lights || entry.code == "LODF" || chunk.get<Skin>() || chunk.get<Clip>() ||
                         chunk.get<MeshMorph>() || chunk.get<Region>() || chunk.get<DecodeProgram>();
    Array<Chunk>& home = repeats ? model.kept : model.singles;
    DRFT_TRY(append(home, std::move(chunk)));
    const Chunk& kept = home.back();

    if ((is_motion && entry.ordinal == 0) || entry.code == "NODE") {
        if (const Status taken = take_motion(kept); !taken) warn(taken.error().within("some motion is left out"));
        model.sample_pose();
        changed_ = true;
    }
    if (lists_lights) model.moving_lights = kept.payload();
    if (entry.code == "LODF") return append(model.levels, kept.payload());
    if (const auto* materials = kept.get<std::span<const Material>>()) return take_materials(*materials);
    if (const auto* region = kept.get<Region>()) return take_region(*region);
    if (const auto* program = kept.get<DecodeProgram>()) return append(model.decode_programs, *program);
    if (const auto* morph = kept.get<MeshMorph>()) {
        model.meshes[morph->mesh].morph = morph->targets;
        return enqueue(parts_, MorphWork{*morph});
    }
    if (const auto* head = kept.get<Head>(); head != nullptr && progress.parts_total != 0) take_bounds(head->bounds);
    if (const auto* kit = kept.get<Kit>()) progress.parts_total -= static_cast<std::uint32_t>(kit->pieces.size());
    if (const auto* groups = kept.get<std::span<const InstanceGroup>>()) {
        for (const InstanceGroup& group : *groups) model.meshes[group.mesh].copies.matrices = group.matrices;
        awaits_instances_ = false;
    }
    if (const auto* skin = kept.get<Skin>()) {
        Array<Mat4> pose(model.allocator);
        if (!pose.resize(skin->joints.size())) return out_of_memory("a pose");
        DRFT_TRY(append(model.skins, *skin));
        DRFT_TRY(append(model.poses, std::move(pose)));
    }
    if (const auto* clip = kept.get<Clip>()) {
        DRFT_TRY(append(model.clips, *clip));
        std::rotate(&model.clips[model.joint_clips++], &model.clips.back(), model.clips.end());
    }
    if (kept.get<Skin>() || (kept.get<Clip>() && model.posed_clip == entry.ordinal)) {
        model.sample_pose();
        changed_ = true;
    }
    return {};
}

Status Load::take_motion(const Chunk& chunk) {
    const FourCc code = chunk.entry().code;
    if (code == "xMOR" || code == "xPLC") {
        return NodeMotion::read_links(chunk.payload(), code == "xMOR", [&](const NodeMotion::Link& link) {
            if (link.mesh >= model.meshes.size()) return;
            if (code == "xMOR")
                model.meshes[link.mesh].weight_node = link.nodes[0];
            else if (model.meshes[link.mesh].moved_matrices.empty())
                model.meshes[link.mesh].placement_nodes = link.nodes;
        });
    }
    if (code == "xANM") DRFT_TRY(model.motion.read_clips(chunk.payload(), model.clips));
    const std::span<const Node> nodes = model.list<Node>();
    DRFT_TRY(model.motion.bind(nodes));
    for (std::uint32_t node = 0; node < nodes.size(); ++node)
        if (const auto mesh = static_cast<std::size_t>(nodes[node].mesh);
            mesh < model.meshes.size() && model.motion.moves(node))
            model.meshes[mesh].moving_node = node;
    return {};
}

void Load::take_bounds(const Aabb& bounds) {
    if (is_finite(bounds.min) && is_finite(bounds.max)) model.bounds = merge(model.bounds, bounds);
    if (model.placement) return;
    model.placement = fit_ && !is_empty(model.bounds) ? place_by(*fit_, model.bounds) : Placement{};
    changed_ = true;
}

Status Load::take_mesh(Chunk& chunk) {
    const ChunkEntry entry = chunk.entry();
    progress.phase = LoadPhase::geometry;
    MeshSlot& slot = model.meshes[entry.ordinal];
    slot.arrived = true;
    if (!slot.paged) return enqueue(parts_, MeshWork{.ordinal = entry.ordinal, .chunk = std::move(chunk)}, entry.size);
    slot.assembly = *chunk.get<Assembly>();
    DRFT_TRY(append(model.kept, std::move(chunk)));
    ++progress.parts_done;
    done_bytes_ += entry.size;
    page(entry.ordinal, slot.wanted);
    return {};
}

Status Load::take_materials(std::span<const Material> materials) {
    progress.phase = LoadPhase::materials;
    if (!model.materials.append(materials)) return out_of_memory("the materials");
    for (std::uint32_t ordinal = 0; Material & material : model.materials) {
        if (workshop_.options.hooks != nullptr) workshop_.options.hooks->surface(material, ordinal++);
        tidy(material, model.images.size());
        note_uses(material, [&](std::uint32_t picture) -> PictureUse& { return model.images[picture].use; });
    }
    awaits_materials_ = false;
    return {};
}

Status Load::take_region(const Region& region) {
    if (!model.regions.reserve_more(1) || !model.regions_by_id.reserve_more(1) ||
        !model.batches.reserve_more(region.props.size()))
        return out_of_memory("a region");
    const RegionSlot slot = {region.id, static_cast<std::uint32_t>(model.regions.size()),
                             static_cast<std::uint32_t>(model.batches.size())};
    for (const InstanceGroup& group : region.props)
        model.batches.push_back_reserved({.mesh = group.mesh, .copies = {group.matrices}});
    model.regions.push_back_reserved(region);
    RegionSlot* place = std::ranges::lower_bound(model.regions_by_id, region.id, {}, &RegionSlot::id);
    model.regions_by_id.push_back_reserved(slot);
    std::rotate(place, &model.regions_by_id.back(), model.regions_by_id.end());

    bool claims_a_part = false;
    const auto claim = [&](std::uint32_t ordinal) {
        MeshSlot& mesh = model.meshes[ordinal];
        claims_a_part |= !std::exchange(mesh.in_region, true) && mesh.presence == Presence::shown;
    };
    for (const RegionLevel& level : region.levels) {
        const bool paged = std::ranges::all_of(level.meshes, [&](std::uint32_t mesh) {
            return !model.meshes[mesh].arrived && table_->find("MSHC", mesh)->code == "MSHC";
        });
        for (const std::uint32_t mesh : level.meshes) {
            claim(mesh);
            model.meshes[mesh].paged = paged;
            has_paged_ |= paged;
        }
    }
    for (const InstanceGroup& group : region.props) claim(group.mesh);
    if (claims_a_part) {
        const auto gone = std::ranges::remove_if(model.shown, [&](auto mesh) { return model.meshes[mesh].in_region; });
        model.shown.truncate(model.shown.size() - gone.size());
        changed_ = true;
    }
    for (std::uint32_t batch = slot.first_batch; batch < model.batches.size(); ++batch)
        DRFT_TRY(enqueue(batches_, BatchWork{batch}));
    return {};
}

bool Load::supply(Work& work) {
    const bool all_arrived = outcome_.has_value();
    if (auto* mesh = std::get_if<MeshWork>(&work.task); mesh != nullptr && !mesh->is_outline) {
        MeshSlot& slot = model.meshes[mesh->ordinal];
        mesh->material = &model.material_of(mesh->ordinal);
        mesh->copies = slot.copies;
        if (slot.paged && !slot.wanted) {
            slot.queued = false;
            work.task.emplace<std::monostate>();
            return true;
        }
        return all_arrived || !(awaits_materials_ || awaits_instances_);
    }
    if (auto* image = std::get_if<ImageWork>(&work.task)) {
        image->use = model.images[image->ordinal].use;
        image->use.used_in[data_space] |= !image->use.used_in[colour_space];
        return all_arrived || !awaits_materials_;
    }
    if (auto* batch = std::get_if<BatchWork>(&work.task)) {
        const MeshSlot& prototype = model.meshes[model.batches[batch->batch].mesh];
        batch->mesh_bounds = prototype.geometry.piece.bounds;
        batch->copies = model.batches[batch->batch].copies;
        return prototype.presence != Presence::awaited || (all_arrived && parts_.drained());
    }
    return true;
}

} // namespace drft::load_detail
