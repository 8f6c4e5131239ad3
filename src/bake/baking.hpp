#pragma once

#include <drft/bake/bake.hpp>
#include <drft/format/asset.hpp>

#include "bake/part.hpp"
#include "import/internal/reader.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace drft::bake_detail {

/// An affine map of texture coordinates.
struct UvMap {
    double uu = 1, uv = 0, vu = 0, vv = 1, u0 = 0, v0 = 0;

    DVec2 operator()(DVec2 p) const { return {uu * p.x + uv * p.y + u0, vu * p.x + vv * p.y + v0}; }
    friend auto operator<=>(const UvMap&, const UvMap&) = default;
};

/// What a source material becomes: a MATL entry, and what goes into the vertices of each mesh that has it.
struct Look {
    Material material = {};
    float emissive = 0; ///< Not held to 1, as the material's is.
    std::string_view substance = {};
    std::uint32_t uv_set = 0;
    UvMap uv_map = {};
    bool textured = false;
    bool repeats = true; ///< False if a map is clamped or mirrored, which the container cannot say.
};

enum class CollisionRole : std::uint8_t {
    none,
    also,      ///< Drawn, and collides.
    triangles, ///< Only collides.
    hull,      ///< Only collides, as its convex hull.
};

/// A primitive at one place in the world.
struct Occurrence {
    std::uint32_t node = 0, primitive = 0;
    DMat4 matrix = {};
    std::int32_t part = -1; ///< -1 if it is not drawn.
    CollisionRole role = CollisionRole::none;
};

/// Every skin of the scene, joined into one.
struct Skeleton {
    struct Joint {
        std::uint32_t node = 0;
        std::int32_t parent = -1;
        DMat4 inverse_bind = {};
        /// A motionless child of its node's own joint, for a skin that binds that node differently.
        bool alias = false;
    };
    struct Binding {
        /// From the skin's vertices to where they are stored.
        DMat4 matrix = {};
        std::vector<std::uint32_t> joints = {};
    };
    std::vector<Joint> joints;
    std::vector<std::int32_t> joint_of_node;
    std::vector<Binding> bindings; ///< One for each of the scene's skins.
    bool rests_in_bind_pose = true;
};

struct Regions;

/// The state that the passes share. Each pass fills in its own members, and the views of `asset` that it is for.
class Baking {
public:
    Baking(Scene source, const BakeOptions& chosen);

    Scene scene;
    const BakeOptions& options;
    DecodeBudget budget;

    std::vector<DMat4> world;         ///< For each node.
    std::vector<bool> animated;       ///< For each node: a track changes its own transform.
    std::vector<std::int32_t> movers; ///< For each node, the nearest at or above it that is animated or a joint; or -1.
    Skeleton skeleton;
    std::vector<Occurrence> occurrences; ///< In source order.
    std::vector<Part> parts;             ///< By mesh ordinal.
    std::vector<Look> looks;             ///< For each material, then for none.
    std::shared_ptr<Regions> regions;    ///< Null unless the scene is to be cut.

    Asset asset;
    std::vector<ExtensionChunk> extensions;
    BakeReport report;

    Tasks& tasks() const { return tasks_or_serial(options.tasks); }
    ScenePrimitive& primitive(std::uint32_t node, std::uint32_t index);
    /// A node's weight for a morph target when no clip plays.
    float rest_weight(std::uint32_t node, std::size_t target) const;

    /// Whether it goes into regions: there are some, and nothing moves it.
    bool is_cut(const Part& part) const;

    /// Holds something until the file is written.
    template <class T>
    const T& keep(T value) {
        auto kept = std::make_shared<const T>(std::move(value));
        kept_.push_back(kept);
        return *kept;
    }
    /// `payload` must last until the file is written.
    void add_extension(FourCc code, Bytes payload, ChunkPlace place, std::uint32_t alignment = 4);

    /// Notes for the user, formatted like printf, from any thread. Equal ones are counted.
    [[gnu::format(printf, 3, 4)]] void note(SceneNoteKind kind, const char* format, ...);
    /// In an order that does not depend on the threads.
    std::vector<SceneNote> notes() const;

    void begin(const char* stage) { advance(stage, 0); }
    /// A parallel loop that reports its progress.
    template <class Work>
    Status for_each(const char* stage, std::size_t count, const Work& work) {
        begin(stage);
        std::atomic<std::size_t> done = 0;
        return import_detail::for_each_item(tasks(), count, [&](std::size_t index, unsigned) {
            Status status = work(index);
            advance(stage, static_cast<double>(++done) / static_cast<double>(count));
            return status;
        });
    }

private:
    void advance(const char* stage, double fraction);

    std::vector<std::shared_ptr<const void>> kept_;
    std::mutex mutex_;
    std::map<std::pair<SceneNoteKind, std::string>, std::uint64_t> notes_;
};

/// An index that is known not to be -1.
inline std::size_t place_of(std::int32_t index) {
    return static_cast<std::size_t>(index);
}

// The passes, in the order that they run.

/// Finds `world` and `animated`, names the unnamed nodes, and folds the root transform into the roots and their tracks.
void settle_nodes(Baking& baking);
void join_skins(Baking& baking);
/// Decides the parts, and which occurrences are instances of one.
Status lay_out_parts(Baking& baking);
Status bake_looks(Baking& baking);
/// Refuses a world that cannot fit a file, and makes `regions`.
Status begin_regions(Baking& baking);
/// These three read the scene's arrays, which the next pass takes away.
Status bake_collision(Baking& baking);
Status bake_navigation(Baking& baking);
Status bake_light_volume(Baking& baking);
Status build_parts(Baking& baking);
Status bake_outline(Baking& baking);
Status finish_parts(Baking& baking);
Status bake_field(Baking& baking);
/// Takes away the parts that go into regions.
Status cut_regions(Baking& baking);
Status choose_quantisation(Baking& baking);
Status bake_splats(Baking& baking);
/// Meshes, materials, substances, instances and morph targets, into the asset.
void describe_parts(Baking& baking);
/// The regions and their meshes, after those.
Status describe_regions(Baking& baking);
/// Nodes, lights, cameras, entities and the origin, likewise.
void describe_hierarchy(Baking& baking);
/// The skin and the clips, likewise.
Status describe_motion(Baking& baking);

/// A part's vertices in the world, with its look folded in. A flat one is left without normals.
Status place_vertices(Baking& baking, Part& part);
/// Gives a mesh without normals those of its faces, and one whose look needs them tangents.
void complete_directions(PartMesh& mesh, const Look& look, Tasks* tasks = nullptr);
/// The arrays, with the look's values for those that it has not.
Mesh view_of(const PartMesh& mesh, const Look& look);
/// The coarsest lattice that keeps the mesh's smallest pieces, and the finest that spans the bounds.
float coarsest_step(const PartMesh& mesh, const Aabb& bounds);
float finest_step(const Aabb& bounds);
/// Those that would lose too much by being quantised.
AttributeBits exact_attributes(const PartMesh& mesh);
/// In the world, by node, but with those that move first if there is to be a light volume. Returns how many move.
std::size_t list_lights(const Baking& baking, std::vector<Light>& lights);

} // namespace drft::bake_detail
