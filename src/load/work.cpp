#include "load/work.hpp"

#include "base/internal/try.hpp"
#include "format/internal/attributes.hpp"

#include <algorithm>

namespace drft::load_detail {
namespace {

constexpr float most_joints = 65536;

Status decode(MeshWork& work, Workshop& workshop) {
    Allocator* allocator = workshop.options.allocator;
    if (const Mesh* mesh = work.chunk ? work.chunk->get<Mesh>() : nullptr) {
        work.stored.mesh = *mesh;
        return {};
    }
    if (const auto* quantised = work.chunk ? work.chunk->get<QuantisedMesh>() : nullptr) {
        DRFT_TRY(workshop.budget.charge(quantised->size().decoded_bytes()));
        DRFT_TRY_ASSIGN(work.stored, quantised->decode(allocator));
    } else {
        const Assembly& assembly = work.chunk ? *work.chunk->get<Assembly>() : work.paged;
        const auto pieces = [&](std::uint32_t ordinal) { return workshop.intake->piece(ordinal); };
        DRFT_TRY_ASSIGN(const MeshSize size, expanded_size(assembly, pieces));
        DRFT_TRY(workshop.budget.charge(size.decoded_bytes()));
        // A paged level may come and go any number of times.
        if (!work.chunk) workshop.budget.refund(size.decoded_bytes());
        DRFT_TRY_ASSIGN(work.stored, expand(assembly, pieces, allocator));
    }
    work.chunk.reset();
    return {};
}

Status check_transformed(const Mesh& mesh) {
    for (const Attribute attribute : format_detail::Attributes(mesh.attributes()))
        if (mesh.floats(attribute).size() != mesh.positions.size() * width_of(attribute))
            return Error(ErrorCode::invalid_argument, "the transform's %s are not one a vertex", name_of(attribute));
    if (!mesh.indices.empty() && std::ranges::max(mesh.indices) >= mesh.positions.size())
        return Error(ErrorCode::invalid_argument, "the transform gave an index past the last vertex");
    return {};
}

Status bound_joints(const Mesh& mesh, Array<Aabb>& bounds) {
    for (const auto& [joint_array, weight_array] :
         {std::pair(Attribute::joints, Attribute::weights), std::pair(Attribute::joints2, Attribute::weights2)}) {
        const std::span<const float> joints = mesh.floats(joint_array), weights = mesh.floats(weight_array);
        for (std::size_t i = 0; i < std::min(joints.size(), weights.size()); ++i) {
            if (!(joints[i] >= 0 && joints[i] < most_joints)) {
                bounds.clear();
                return {};
            }
            const auto joint = static_cast<std::size_t>(joints[i]);
            if (joint >= bounds.size() && !bounds.resize(joint + 1)) return out_of_memory("a mesh's joints");
            if (weights[i] != 0) bounds[joint] = merge(bounds[joint], mesh.positions[i / 4]);
        }
    }
    return {};
}

Status prepare(MeshWork& work, Workshop& workshop) {
    DRFT_TRY(decode(work, workshop));
    if (LoaderHooks* hooks = workshop.options.hooks; hooks != nullptr && !work.is_outline)
        work.transformed = hooks->transform(work.stored.mesh, *work.material);
    if (work.transformed) DRFT_TRY(check_transformed(work.mesh()));
    for (const Vec3 position : work.mesh().positions)
        if (is_finite(position)) work.bounds = merge(work.bounds, position);
    place(work.copies, work.bounds);
    work.joint_bounds = Array<Aabb>(workshop.options.allocator);
    return bound_joints(work.mesh(), work.joint_bounds);
}

Status prepare(MorphWork& work, Workshop&) {
    const auto& [target_count, deltas] = work.morph.targets;
    for (std::size_t first = 0; first + target_count <= deltas.size(); first += target_count) {
        Vec3 sum;
        for (const Vec3 delta : deltas.subspan(first, target_count)) sum += abs(delta);
        if (is_finite(sum)) work.reach = max(sum, work.reach);
    }
    return {};
}

Status prepare(BatchWork& work, Workshop&) {
    place(work.copies, work.mesh_bounds);
    return {};
}

/// True if the back end takes the picture's blocks as they are.
Result<bool> keep_blocks(ImageWork& work, const Texture& texture, const Workshop& workshop) {
    if (texture.codec != TextureCodec::blocks) return false;
    DRFT_TRY_ASSIGN(const BlockImage blocks, read_block_image(texture));
    MipChain chain = {blocks.width, blocks.height, blocks.level_count};
    std::ranges::copy(blocks.levels, chain.levels);

    const BackendAbilities& abilities = workshop.abilities;
    const std::uint32_t bit = 1U << static_cast<unsigned>(blocks.format);
    if (work.use.used_in[colour_space] && (abilities.srgb_block_formats & bit) == 0) return false;
    if (work.use.used_in[data_space] && (abilities.block_formats & bit) == 0) return false;
    // A chain that stops early would shimmer in the distance, so it is made anew where that is possible.
    const std::uint32_t smallest = std::max(blocks.width, blocks.height) >> (blocks.level_count - 1);
    if (smallest > (workshop.options.decoder != nullptr ? 16 : abilities.max_texture_side)) return false;
    work.blocks = blocks.format;
    std::ranges::fill(work.chains, chain);
    return true;
}

Result<Image> decode(const Texture& texture, Workshop& workshop) {
    const LoaderOptions& options = workshop.options;
    if (texture.codec == TextureCodec::raw) return copy_raw_image(texture, options.allocator);
    if (options.decoder == nullptr) return Error(ErrorCode::unsupported, "the loader was given no decoder");
    Limits limits = options.limits;
    limits.max_decoded_bytes = workshop.budget.left();
    DRFT_TRY_ASSIGN(Image image, options.decoder->decode(texture, limits, options.allocator));
    DRFT_TRY(workshop.budget.charge(image.rgba.size()));
    return image;
}

Status prepare(ImageWork& work, Workshop& workshop) {
    return prepare_picture(work, workshop);
}

Status prepare(SplatWork&, Workshop&) {
    return {};
}

Status prepare(std::monostate, Workshop&) {
    return {};
}

} // namespace

Status prepare_picture(ImageWork& work, Workshop& workshop) {
    work.chains = Array<MipChain>(workshop.options.allocator);
    if (!work.chains.resize(space_count)) return out_of_memory("a picture");
    const Texture& texture = *work.chunk->get<Texture>();
    DRFT_TRY_ASSIGN(const bool kept, keep_blocks(work, texture, workshop));
    if (kept) return {};
    DRFT_TRY_ASSIGN(work.image, decode(texture, workshop));
    work.chunk.reset();
    for (const Space space : {colour_space, data_space}) {
        if (!work.use.used_in[space]) continue;
        const bool colour = space == colour_space;
        work.mip_memory[space] = Array<std::uint8_t>(workshop.options.allocator);
        DRFT_TRY_ASSIGN(work.chains[space],
                        make_mips(work.image, {.srgb = colour, .weigh_by_alpha = colour && work.use.alpha_matters},
                                  work.mip_memory[space]));
    }
    return {};
}

void place(Copies& copies, const Aabb& mesh_bounds) {
    copies.bounds = copies.matrices.empty() ? mesh_bounds : Aabb{};
    for (const Mat4& matrix : copies.matrices) {
        const Aabb box = transform_bounds(matrix, mesh_bounds);
        if (is_finite(box.min) && is_finite(box.max)) copies.bounds = merge(copies.bounds, box);
        copies.mirrored |= determinant(matrix) < 0;
    }
}

void Work::run() {
    if (spent)
        task.emplace<std::monostate>();
    else
        status = std::visit([&](auto& work) { return prepare(work, workshop_); }, task);
}

} // namespace drft::load_detail
