#include "import/fbx/blend_shapes.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

class ShapeReader {
public:
    ShapeReader(const Document& document, Geometry& geometry) : document_(document), geometry_(geometry) {}

    BlendChannel read_channel(const Object& source) {
        document_.budget.spend(static_cast<double>(source.sources.size() + 2 * source.record->children.size()));
        BlendChannel channel = {&source, "DeformPercent", source["DeformPercent"].number(0)};
        if (source.properties.contains(channel.property)) channel.rest_percent = source.number(channel.property, 0);
        const std::vector<const Object*> shapes = source.sources_of("Geometry", "Shape");
        const std::vector<double> percents = source["FullWeights"].numbers(document_.budget);
        // Blender has no in-betweens. In their place it writes how much of its shape each vertex takes.
        const bool masks = document_.blender_version > 0;
        for (std::size_t i = 0; i < shapes.size(); ++i) {
            const bool stated = !masks && i < percents.size() && std::isfinite(percents[i]) && percents[i] != 0;
            const double even = 100.0 * static_cast<double>(i + 1) / static_cast<double>(shapes.size());
            channel.stops.push_back(
                {stated ? percents[i] : even,
                 add_target(shapes[i]->name.empty() ? source.name : shapes[i]->name, *shapes[i]->record,
                            masks ? std::span<const double>(percents) : std::span<const double>())});
        }
        std::ranges::stable_sort(channel.stops, {}, &BlendStop::amount);
        return channel;
    }

    /// Older files keep a shape within its mesh, and its percentage in a property of the same name.
    BlendChannel read_inline(const Object& owner, const Record& shape) {
        BlendChannel channel = {&owner, shape.text(), owner.number(shape.text(), 0)};
        channel.stops.push_back({100, add_target(document_.unescape(shape.text()), shape, {})});
        return channel;
    }

private:
    std::int32_t add_target(const std::string& name, const Record& shape, std::span<const double> mask) {
        Budget& budget = document_.budget;
        budget.spend(static_cast<double>(geometry_.point_count) / 16 + 3 * static_cast<double>(shape.children.size()));
        const std::vector<std::int32_t> points = shape["Indexes"].integers(budget);
        const std::vector<double> moves = shape["Vertices"].numbers(budget);
        if (std::ranges::any_of(shape["Normals"].numbers(budget), [](double x) { return std::abs(x) > 1e-4; }))
            document_.context.drop("the changes that a blend shape makes to normals");
        std::vector<Vec3> by_point(geometry_.point_count);
        std::uint64_t strays = 0;
        for (std::size_t i = 0; i < points.size(); ++i) {
            const auto point = static_cast<std::size_t>(points[i]);
            const double share = mask.size() == points.size() ? mask[i] / 100 : 1;
            if (point < by_point.size() && 3 * i + 2 < moves.size())
                by_point[point] += to_float(DVec3{moves[3 * i], moves[3 * i + 1], moves[3 * i + 2]} * share);
            else
                ++strays;
        }
        document_.context.note(SceneNoteKind::dropped, "a blend shape's move that matches no vertex", strays);
        for (std::size_t i = 0; i < geometry_.primitives.size(); ++i) {
            budget.charge(1, sizeof(SceneMorphTarget) + name.size(), "its blend shapes");
            SceneMorphTarget& target = geometry_.primitives[i].morph_targets.emplace_back(SceneMorphTarget{name});
            const std::vector<std::uint32_t>& vertices = geometry_.points[i];
            budget.charge(vertices.size(), sizeof(Vec3), "its blend shapes");
            target.positions.reserve(vertices.size());
            for (const std::uint32_t point : vertices) target.positions.push_back(by_point[point]);
        }
        return target_count_++;
    }

    const Document& document_;
    Geometry& geometry_;
    std::int32_t target_count_ = 0;
};

} // namespace

std::vector<BlendChannel> read_blend_shapes(const Document& document, const Object& source, Geometry& geometry) {
    ShapeReader reader(document, geometry);
    std::vector<BlendChannel> channels;
    for (const Object* deformer : source.sources_of("Deformer", "BlendShape")) {
        document.budget.spend(16 * static_cast<double>(deformer->sources.size()));
        for (const Object* source_channel : deformer->sources_of("Deformer", "BlendShapeChannel"))
            if (BlendChannel channel = reader.read_channel(*source_channel); channel.stops.size() > 1)
                channels.push_back(std::move(channel));
    }
    for (const Record& child : source.record->children)
        if (child.name == "Shape") channels.push_back(reader.read_inline(source, child));
    return channels;
}

} // namespace drft::import_detail::fbx
