#pragma once

#include <drft/base/tasks.hpp>
#include <drft/load/loader.hpp>

#include "load/intake.hpp"
#include "load/internal/mips.hpp"
#include "load/materials.hpp"

#include <variant>

// What happens to an arrival away from the frame's thread. In each struct the inputs come first.

namespace drft::load_detail {

/// All that background work may see of a load.
struct Workshop {
    LoaderOptions options;
    BackendAbilities abilities;
    DecodeBudget budget;
    const Intake* intake = nullptr;
};

/// A mesh at each of some matrices, or where it stands if there are none.
struct Copies {
    std::span<const Mat4> matrices = {};
    Aabb bounds = {};
    bool mirrored = false;
};

/// Fills in the rest from the matrices.
void place(Copies& copies, const Aabb& mesh_bounds);

struct MeshWork {
    std::uint32_t ordinal = 0;
    bool is_outline = false;
    std::optional<Chunk> chunk = {};
    Assembly paged = {}; ///< In place of a chunk.
    const Material* material = nullptr;
    Copies copies = {};

    OwnedMesh stored = {};
    std::optional<OwnedMesh> transformed = {};
    Aabb bounds = {};
    Array<Aabb> joint_bounds = {}; ///< Of the vertices that each joint moves. Empty if it cannot be skinned.

    const Mesh& mesh() const { return transformed ? transformed->mesh : stored.mesh; }
};

struct MorphWork {
    MeshMorph morph = {};
    Vec3 reach = {}; ///< The furthest that a vertex moves along each axis under weights of at most 1.
};

struct SplatWork {
    Chunk chunk;
};

/// One group of a region's props.
struct BatchWork {
    std::uint32_t batch = 0;
    Aabb mesh_bounds = {};
    Copies copies = {};
};

struct ImageWork {
    std::uint32_t ordinal = 0;
    std::optional<Chunk> chunk = {};
    PictureUse use = {};

    std::optional<BlockFormat> blocks = {};
    Image image = {};
    Array<MipChain> chains = {}; ///< One for each space.
    Array<std::uint8_t> mip_memory[space_count] = {};
};

/// Decodes it, and makes its levels.
Status prepare_picture(ImageWork& work, Workshop& workshop);

/// Its first run prepares the task. A later one frees it, since unmapping much memory would cost a frame.
class Work final : public Job {
public:
    using Task = std::variant<std::monostate, MeshWork, MorphWork, SplatWork, BatchWork, ImageWork>;

    Work(Workshop& workshop, Task&& first_task, std::uint64_t size)
        : task(std::move(first_task)), file_bytes(size), workshop_(workshop) {}

    Task task;
    Status status;            ///< Of the preparation.
    std::uint64_t file_bytes; ///< The share of the file that it stands for.
    std::uint32_t stage = 0;  ///< How far the upload has come.
    bool spent = false;

private:
    void run() override;

    Workshop& workshop_;
};

} // namespace drft::load_detail
