#include "base/internal/try.hpp"
#include "load/load.hpp"

#include <algorithm>

namespace drft::load_detail {
namespace {

std::string_view name_of(const ImageSlot& image) {
    return {image.name.data(), image.name.size()};
}

bool draws_nothing(const MeshWork& work) {
    return work.mesh().indices.size() < 3 || is_empty(work.copies.bounds);
}

} // namespace

Result<Load::Upload> Load::upload_step(Work& work, Transfers& transfers) {
    DRFT_TRY(work.status);
    const auto advance_task = [&]<class Task>(Task& task) -> Result<Upload> {
        if constexpr (std::is_same_v<Task, std::monostate>)
            return Upload::ended;
        else
            return advance(task, work.stage++, transfers);
    };
    for (bool sent = false;; sent = true) {
        while (transfers.empty()) {
            DRFT_TRY_ASSIGN(const Upload upload, std::visit(advance_task, work.task));
            if (upload == Upload::ended) return upload;
        }
        if (sent) return Upload::goes_on;
        DRFT_TRY(transfers.step(model.backend));
    }
}

Load::Upload Load::settle(std::uint32_t mesh, Presence presence) {
    MeshSlot& slot = model.meshes[mesh];
    slot.presence = presence;
    if (presence != Presence::shown) {
        model.destroy(slot.geometry);
        model.destroy(slot.instances);
    } else if (!slot.in_region) {
        model.shown.push_back_reserved(mesh);
        model.move_placements(slot);
    }
    if (!slot.paged) ++progress.parts_done;
    slot.queued = false;
    if (!slot.wanted) page(mesh, false);
    return Upload::ended;
}

Result<Load::Upload> Load::advance_outline(MeshWork& work, std::uint32_t stage, Transfers& transfers) {
    if (stage == 0) {
        if (work.ordinal < finest_outline_ || draws_nothing(work)) return Upload::ended;
        DRFT_TRY(send_geometry(model.backend, model.next_outline, work.mesh(), work.bounds, 0, transfers));
        return Upload::goes_on;
    }
    model.destroy(model.outline);
    model.outline = std::exchange(model.next_outline, {});
    return Upload::ended;
}

Result<Load::Upload> Load::advance(MeshWork& work, std::uint32_t stage, Transfers& transfers) {
    if (work.is_outline) return advance_outline(work, stage, transfers);
    MeshSlot& slot = model.meshes[work.ordinal];
    if (stage != 0) return settle(work.ordinal, Presence::shown);

    LoaderHooks* hooks = workshop_.options.hooks;
    if (hooks != nullptr && !slot.in_region && hooks->on_mesh(work.stored.mesh, work.ordinal))
        return settle(work.ordinal, Presence::left_out);
    if (draws_nothing(work) || (slot.paged && !slot.wanted)) return settle(work.ordinal, Presence::left_out);

    const bool skinned = !work.mesh().joints.empty(), instanced = !work.copies.matrices.empty();
    if (skinned && work.joint_bounds.empty())
        warn(Error(ErrorCode::malformed, "mesh %u names a joint that no skin can have, so it is not posed",
                   work.ordinal));
    if (workshop_.options.merge && !skinned && !instanced && !slot.in_region && !slot.morph_buffer &&
        slot.moving_node == none)
        merger_.enrol(work.ordinal, work.mesh().size().vertex_count);
    slot.copies = work.copies;
    slot.joint_bounds = std::move(work.joint_bounds);
    DRFT_TRY(send_geometry(model.backend, slot.geometry, work.mesh(), work.bounds, slot.first_vertex, transfers));
    if (instanced)
        DRFT_TRY(send_buffer(model.backend, slot.instances, BufferUse::instances, std::as_bytes(work.copies.matrices),
                             transfers));
    return Upload::goes_on;
}

Result<Load::Upload> Load::advance(MorphWork& work, std::uint32_t stage, Transfers& transfers) {
    const std::span<const Vec3> deltas = work.morph.targets.deltas;
    if (stage != 0 || deltas.empty()) return Upload::ended;
    MeshSlot& slot = model.meshes[work.morph.mesh];
    slot.morph_reach = work.reach;
    DRFT_TRY(send_buffer(model.backend, slot.morph_buffer, BufferUse::morphs, std::as_bytes(deltas), transfers));
    return Upload::goes_on;
}

Result<Load::Upload> Load::advance(SplatWork& work, std::uint32_t stage, Transfers& transfers) {
    const SplatBlock& block = *work.chunk.get<SplatBlock>();
    const std::uint64_t record_bytes = std::uint64_t{4} * block.splats.words_per_splat;
    const Bytes records = std::as_bytes(block.splats.records);
    Part& part = model.splats;
    if (stage != 0) {
        part.vertex_count += static_cast<std::uint32_t>(records.size() / record_bytes);
        return Upload::ended;
    }
    LoaderHooks* hooks = workshop_.options.hooks;
    if ((hooks != nullptr && hooks->on_splats(block, work.chunk.entry().ordinal)) || records.empty())
        return Upload::ended;
    if (!workshop_.abilities.splats) return Error(ErrorCode::unsupported, "the back end does not draw splats");
    if (block.splats.words_per_splat != 8 && block.splats.words_per_splat != 12)
        return Error(ErrorCode::unsupported, "records of %u words are unknown", block.splats.words_per_splat);
    if (!part.vertices) {
        splat_capacity_ = std::min<std::uint64_t>(block.total_count * record_bytes, table_->manifest().splat_bytes);
        DRFT_TRY_ASSIGN(part.vertices, model.backend.create_buffer(BufferUse::splats, splat_capacity_));
        part.words_per_splat = block.splats.words_per_splat;
        part.bounds = block.splats.bounds;
    }
    const std::uint64_t offset = part.vertex_count * record_bytes;
    if (offset + records.size() > splat_capacity_) return Error(ErrorCode::malformed, "it is past the capture's end");
    transfers.add(Transfers::Write{part.vertices, offset, records});
    return Upload::goes_on;
}

Result<Load::Upload> Load::advance(BatchWork& work, std::uint32_t stage, Transfers& transfers) {
    PropBatch& batch = model.batches[work.batch];
    if (stage != 0 || model.meshes[batch.mesh].presence != Presence::shown) {
        batch.presence = stage != 0 ? Presence::shown : Presence::left_out;
        return Upload::ended;
    }
    batch.copies = work.copies;
    DRFT_TRY(send_buffer(model.backend, batch.instances, BufferUse::instances, std::as_bytes(batch.copies.matrices),
                         transfers));
    return Upload::goes_on;
}

/// The stages send the preview in each space, then the whole picture in each; each shows what the last one sent.
Result<Load::Upload> Load::advance(ImageWork& work, std::uint32_t stage, Transfers& transfers) {
    const LoaderOptions& options = workshop_.options;
    ImageSlot& slot = model.images[work.ordinal];
    if (slot.uploading) {
        TextureHandle& shown = slot.shown[(stage - 1) % space_count];
        model.destroy(shown);
        shown = std::exchange(slot.uploading, {});
        changed_ = true;
    }
    if (stage == 2 * space_count ||
        (stage == 0 && options.hooks != nullptr &&
         options.hooks->on_image(name_of(slot), work.ordinal, work.blocks ? nullptr : &work.image))) {
        ++progress.images_done;
        return Upload::ended;
    }
    const auto space = static_cast<Space>(stage % space_count);
    if (!work.use.used_in[space]) return Upload::goes_on;
    const MipChain& chain = work.chains[space];
    std::uint32_t first = chain.first_within(workshop_.abilities.max_texture_side);
    if (stage < space_count) {
        if (options.texture_preview == 0 || chain.first_within(options.texture_preview) <= first)
            return Upload::goes_on;
        first = chain.first_within(options.texture_preview);
    }
    DRFT_TRY(send_picture(model.backend, slot.uploading, work, space, first, options, transfers));
    return Upload::goes_on;
}

void Load::abandon(Work& work, const Error& error) {
    if (const auto* mesh = std::get_if<MeshWork>(&work.task); mesh != nullptr && mesh->is_outline) {
        model.destroy(model.next_outline);
        warn(error.within("the outline is left out"));
    } else if (mesh != nullptr) {
        settle(mesh->ordinal, Presence::left_out);
        warn(error.within("mesh %u is left out", mesh->ordinal));
    } else if (const auto* morph = std::get_if<MorphWork>(&work.task)) {
        model.destroy(model.meshes[morph->morph.mesh].morph_buffer);
        warn(error.within("the morphs of mesh %u are left out", morph->morph.mesh));
    } else if (const auto* splats = std::get_if<SplatWork>(&work.task)) {
        warn(error.within("splat block %u is left out", splats->chunk.entry().ordinal));
    } else if (const auto* props = std::get_if<BatchWork>(&work.task)) {
        PropBatch& batch = model.batches[props->batch];
        batch.presence = Presence::left_out;
        model.destroy(batch.instances);
        warn(error.within("props of mesh %u are left out", batch.mesh));
    } else if (const auto* image = std::get_if<ImageWork>(&work.task)) {
        ImageSlot& slot = model.images[image->ordinal];
        model.destroy(slot.uploading);
        ++progress.images_done;
        if (workshop_.options.hooks != nullptr && work.stage == 0)
            workshop_.options.hooks->on_image(name_of(slot), image->ordinal, nullptr);
        warn(error.within("picture %u, %s, is left out", image->ordinal, Quoted(name_of(slot)).c_str()));
    }
}

} // namespace drft::load_detail
