// From a drawing to a scene: a node for each copy of a block, and under it a mesh for each layer. Within a block,
// layer 0 stands for the layer of the insert, and the color "by block" for the insert's color.

#include "base/internal/try.hpp"
#include "import/dxf/drawing.hpp"
#include "import/formats.hpp"
#include "import/internal/unicode.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace drft::import_detail {
namespace dxf {
namespace {

constexpr std::size_t deepest_insert = 256;

class BlockPlacer {
public:
    BlockPlacer(ImportContext& context, const Drawing& drawing)
        : context_(context), scene_(context.scene), drawing_(drawing) {}

    Status place_model_space() {
        DRFT_TRY_ASSIGN(const Size size, measure(drawing_.model_space, 0));
        DRFT_TRY(context_.charge(static_cast<std::uint64_t>(std::min(size.nodes, 1e15)), 4 * sizeof(SceneNode),
                                 "its inserts"));
        return place(drawing_.model_space, -1, {layer_named("0"), foreground});
    }

private:
    /// What an insert hands down.
    struct Inherited {
        Layer layer;
        Color color;
    };
    struct Size {
        double nodes = 0;
        std::size_t height = 0;
    };
    struct PlacedMesh {
        std::int32_t mesh = -1;
        DVec3 origin = {};
    };

    Layer layer_named(const std::string& name) {
        const auto [known, is_new] = layers_.try_emplace(name);
        if (!is_new) return known->second;
        if (const auto found = drawing_.layers.find(fold_case(name)); found != drawing_.layers.end())
            known->second = found->second;
        if (known->second.color == by_block) known->second.color = foreground;
        return known->second;
    }

    static Color resolve(Color color, const Layer& layer, const Inherited& above) {
        return color == by_layer ? layer.color : color == by_block ? above.color : color;
    }

    /// Inserts within inserts can make a small file an enormous scene, so it is counted before it is made.
    Result<Size> measure(const Block& block, std::size_t depth) {
        const auto known = sizes_.find(&block);
        if (depth + (known == sizes_.end() ? 0 : known->second.height) > deepest_insert)
            return Error(ErrorCode::limit_exceeded, "its blocks lie more than %zu deep, or one is inserted in itself",
                         deepest_insert);
        if (known != sizes_.end()) return known->second;
        Size size = {static_cast<double>(block.layers.size()), 0};
        for (const Insert& insert : block.inserts) {
            const auto inner = drawing_.blocks.find(insert.block);
            DRFT_TRY_ASSIGN(const Size each,
                            inner == drawing_.blocks.end() ? Result<Size>(Size()) : measure(inner->second, depth + 1));
            size = {size.nodes + (each.nodes + 1) * insert.columns * insert.rows,
                    std::max(size.height, each.height + 1)};
        }
        return sizes_[&block] = size;
    }

    std::int32_t material_for(bool has_colors) {
        std::int32_t& index = materials_[has_colors ? 1 : 0];
        if (index >= 0) return index;
        SceneMaterial material = plain_material(has_colors);
        // CAD programs draw both sides, so nobody minds which way a face is wound.
        material.double_sided = true;
        return index = append(scene_.materials, std::move(material));
    }

    /// Each of `faces` has `width` corners.
    ScenePrimitive primitive_of(const Faces& faces, std::size_t width, DVec3 origin, const Layer& layer,
                                const Inherited& above) {
        const bool has_colors =
            std::ranges::any_of(faces.colors, [&](Color color) { return resolve(color, layer, above) != foreground; });
        ScenePrimitive primitive = {.indices = std::vector<std::uint32_t>(faces.corners.size()),
                                    .material = material_for(has_colors)};
        std::iota(primitive.indices.begin(), primitive.indices.end(), 0U);
        for (const DVec3 corner : faces.corners) primitive.positions.push_back(to_float(corner - origin));
        const Vec4 plain = plain_material(false).base_color;
        for (std::size_t i = 0; has_colors && i < faces.colors.size(); ++i) {
            const Color color = resolve(faces.colors[i], layer, above);
            primitive.colors.resize(width * (i + 1), color == foreground
                                                         ? plain
                                                         : linear_color(static_cast<std::uint32_t>(color) << 8 | 255));
        }
        return primitive;
    }

    Result<PlacedMesh> mesh_of(const std::string& name, const Figures& figures, const Layer& layer,
                               const Inherited& above) {
        const auto [found, is_new] = meshes_.try_emplace({&figures, layer.color, above.color});
        if (!is_new) return found->second;
        DAabb bounds;
        for (const Faces* faces : {&figures.triangles, &figures.segments, &figures.points}) {
            if (faces->corners.size() > INT32_MAX)
                return Error(ErrorCode::limit_exceeded, "a layer has more than 2^31 corners");
            DRFT_TRY(context_.charge(faces->corners.size(), 32, "the faces"));
            for (const DVec3 corner : faces->corners) bounds = merge(bounds, corner);
        }
        const DVec3 origin = origin_for(bounds);
        SceneMesh mesh = {.name = name};
        const auto add = [&](std::vector<ScenePrimitive>& list, const Faces& faces, std::size_t width) {
            if (!faces.corners.empty()) list.push_back(primitive_of(faces, width, origin, layer, above));
        };
        add(mesh.primitives, figures.triangles, 3);
        add(mesh.lines, figures.segments, 2);
        add(mesh.points, figures.points, 1);
        return found->second = {append(scene_.meshes, std::move(mesh)), origin};
    }

    Status place(const Block& block, std::int32_t parent, const Inherited& above) {
        for (const auto& [name, figures] : block.layers) {
            const Layer layer = name == "0" ? above.layer : layer_named(name);
            if (layer.is_off || layer.is_frozen) {
                context_.drop("the faces on the layer %s, which is off or frozen", Quoted(name).c_str());
                continue;
            }
            DRFT_TRY_ASSIGN(const PlacedMesh placed, mesh_of(name, figures, layer, above));
            scene_.nodes.push_back(
                {.name = name.substr(0, 256), .parent = parent, .translation = placed.origin, .mesh = placed.mesh});
        }
        for (const Insert& insert : block.inserts) DRFT_TRY(place_copies(insert, parent, above));
        return {};
    }

    Status place_copies(const Insert& insert, std::int32_t parent, const Inherited& above) {
        const auto found = drawing_.blocks.find(insert.block);
        const Layer layer = insert.layer == "0" ? above.layer : layer_named(insert.layer);
        if (found == drawing_.blocks.end() || layer.is_frozen) {
            context_.drop(layer.is_frozen ? "an insert on a frozen layer" : "an insert of a block that is not there");
            return {};
        }
        const Block& block = found->second;
        for (int row = 0; row < insert.rows; ++row)
            for (int column = 0; column < insert.columns; ++column) {
                const DVec3 offset =
                    DVec3{column * insert.spacing.x, row * insert.spacing.y, 0} - block.base * insert.scale;
                SceneNode node = {.name = block.name.substr(0, 256), .parent = parent};
                set_local_transform(node, insert.placement * compose(offset, DQuat(), insert.scale));
                DRFT_TRY(
                    place(block, append(scene_.nodes, std::move(node)), {layer, resolve(insert.color, layer, above)}));
            }
        return {};
    }

    ImportContext& context_;
    Scene& scene_;
    const Drawing& drawing_;
    std::map<std::string, Layer> layers_; ///< By their names as entities spell them.
    std::map<const Block*, Size> sizes_;
    std::map<std::tuple<const Figures*, Color, Color>, PlacedMesh> meshes_;
    std::int32_t materials_[2] = {-1, -1};
};

} // namespace
} // namespace dxf

Status read_dxf(ImportContext& context) {
    DRFT_TRY_ASSIGN(const dxf::Drawing drawing, dxf::read_drawing(context));
    context.scene.source_up = UpAxis::z;
    context.scene.metres_per_unit = drawing.metres_per_unit;
    return dxf::BlockPlacer(context, drawing).place_model_space();
}

} // namespace drft::import_detail
