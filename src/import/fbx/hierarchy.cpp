#include "import/fbx/hierarchy.hpp"

#include "import/scene/axes.hpp"

#include <algorithm>
#include <array>

namespace drft::import_detail::fbx {
namespace {

/// Records the declared units and up axis, and gives what is left of the declared axes: a turn about up, or a mirror.
DMat4 read_axes(const Document& document) {
    Scene& scene = document.context.scene;
    const double centimetres = document.settings.number("UnitScaleFactor", 1);
    scene.metres_per_unit = centimetres > 0 ? centimetres / 100 : 0.01;
    DMat4 axes = {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
    for (std::int32_t row = 0; row < 3; ++row) {
        const std::string key = std::array{"CoordAxis", "UpAxis", "FrontAxis"}[static_cast<std::size_t>(row)];
        const std::int32_t axis = to_integer(document.settings.number(key, row));
        const bool negative = document.settings.number(key + "Sign", 1) < 0;
        if (axis < 0 || axis > 2) continue;
        axes.m[4 * axis + row] = negative ? -1 : 1;
        constexpr UpAxis ups[2][3] = {{UpAxis::x, UpAxis::y, UpAxis::z},
                                      {UpAxis::minus_x, UpAxis::minus_y, UpAxis::minus_z}};
        if (row == 1) scene.source_up = ups[negative][axis];
    }
    return determinant(axes) == 0 ? DMat4{} : inverse(up_axis_rotation(scene.source_up)) * axes;
}

/// What the takes do to one property of each object, compared with its stored value.
class TakeSurvey {
public:
    explicit TakeSurvey(std::span<const Take> takes) {
        for (const Take& take : takes)
            for (const auto& [key, target] : take.targets)
                if (key.second == "Lcl Scaling" || key.second == "Visibility") takes_[key].push_back(&take);
    }

    /// Whether `holds` is true of the property at the ends, keys and middles of all takes.
    bool always(const Object& object, std::string_view property, Signal::Kind kind, Budget& budget,
                FunctionRef<bool(DVec3)> holds) const {
        const auto found = takes_.find({object.index, property});
        if (found == takes_.end()) return true;
        for (const Take* take : found->second) {
            const Signal signal(*take, object, property, object.vector(property, {1, 1, 1}), kind);
            std::vector<const Curve*> curves;
            const auto steps = static_cast<double>(signal.add_curves(curves));
            std::vector<Knot> knots = {{take->start, false}, {take->stop, false}};
            for (const Curve* curve : curves) curve->add_knots(take->start, take->stop, knots, budget);
            budget.spend(2 * steps * static_cast<double>(knots.size()));
            for (std::size_t i = 0; i < knots.size(); ++i)
                if (!holds(signal.at(knots[i].tick)) ||
                    !holds(signal.at((knots[i].tick + knots[i > 0 ? i - 1 : i].tick) / 2)))
                    return false;
        }
        return true;
    }

private:
    std::map<std::pair<std::uint32_t, std::string_view>, std::vector<const Take*>> takes_;
};

class HierarchyBuilder {
public:
    HierarchyBuilder(const Document& document, std::span<const Take> takes)
        : document_(document), survey_(takes), models_(hierarchy_.models) {
        hierarchy_.by_object.assign(document.objects.size(), -1);
    }

    Hierarchy build() {
        const DMat4 axes = read_axes(document_);
        const auto is_cluster = [](const Link& link) { return link.object->subtype == "Cluster"; };
        list_models(axes != DMat4{} || std::ranges::any_of(document_.root().destinations, is_cluster));
        find_attributes();
        find_splits();
        find_presence();
        add_nodes(axes);
        return std::move(hierarchy_);
    }

private:
    const Model* parent_of(const Model& model) const {
        return model.parent < 0 ? nullptr : &models_[static_cast<std::size_t>(model.parent)];
    }

    /// Each model's children, in the order of their connections. One with no parent is the root's.
    std::vector<std::vector<const Object*>> find_children() const {
        std::vector<const Object*> parents(document_.objects.size());
        std::vector<std::vector<const Object*>> children(document_.objects.size());
        for (const Object& object : document_.objects)
            for (const Link& link : object.destinations) {
                if (object.kind != "Model" || link.object->kind != "Model" || !link.property.empty()) continue;
                if (parents[object.index] != nullptr && parents[object.index] != link.object)
                    document_.context.warn("the model %s has several parents, and is put under the last",
                                           Quoted(object.name).c_str());
                parents[object.index] = link.object;
            }
        std::vector<bool> listed(document_.objects.size());
        listed[0] = true;
        for (const Object& object : document_.objects)
            for (const Link& link : object.sources)
                if (parents[link.object->index] == &object && !listed[link.object->index]) {
                    listed[link.object->index] = true;
                    children[object.index].push_back(link.object);
                }
        for (const Object& object : document_.objects)
            if (object.kind == "Model" && !listed[object.index] && !is_viewport(object)) children[0].push_back(&object);
        return children;
    }

    /// MotionBuilder, and those that follow it, store their windows' cameras as models that belong to nothing.
    static bool is_viewport(const Object& object) {
        return object.subtype.starts_with("Camera") && object.destinations.empty() &&
               object.sources_of("Model").empty();
    }

    void list_models(bool with_root) {
        const std::vector<std::vector<const Object*>> children = find_children();
        std::vector<std::pair<const Object*, std::int32_t>> waiting = {{&document_.root(), -1}};
        while (!waiting.empty()) {
            const auto [object, parent] = waiting.back();
            waiting.pop_back();
            std::int32_t& place = hierarchy_.by_object[object->index];
            if (object->index > 0 || with_root) {
                document_.budget.charge(1, 2 * sizeof(SceneNode) + sizeof(ModelSignals), "its models");
                const double mode = parent >= 0 ? object->number("InheritType", 1) : 1;
                place = append(models_, {.object = object,
                                         .parent = parent,
                                         .inheritance = mode == 0   ? Inheritance::componentwise
                                                        : mode == 2 ? Inheritance::compensated
                                                                    : Inheritance::matrix});
            }
            for (std::size_t i = children[object->index].size(); i-- > 0;)
                waiting.emplace_back(children[object->index][i], place);
        }
        for (const Object& object : document_.objects)
            if (object.kind == "Model" && object.index > 0 && hierarchy_.by_object[object.index] < 0 &&
                !is_viewport(object))
                throw Error(ErrorCode::malformed, "the parents of the model %s form a loop",
                            Quoted(object.name).c_str());
    }

    void find_attributes() {
        // In FBX 6 each instance of a mesh repeats it under one name, and only the first has its deformers.
        std::map<std::pair<std::string_view, std::string_view>, const Object*> firsts;
        for (const Object& object : document_.objects)
            if (object["Vertices"] && object["NodeAttributeName"])
                firsts.emplace(std::pair(object["NodeAttributeName"].text(), object["Vertices"].payload), &object);
        for (Model& model : models_) {
            const Object& object = *model.object;
            std::vector<const Object*> attributes = object.sources_of("Geometry");
            if (attributes.size() > 1)
                document_.context.drop("all but the first geometry of the model %s", Quoted(object.name).c_str());
            if (attributes.empty()) attributes = object.sources_of("NodeAttribute");
            model.attribute = attributes.empty() ? &object : attributes[0];
            const auto first = firsts.find({object["NodeAttributeName"].text(), object["Vertices"].payload});
            if (first != firsts.end() && object.sources_of("Deformer").empty()) model.attribute = first->second;
        }
    }

    bool has_plain_scale(const Object& object) const {
        // Baked keys are 32-bit floats, and often a few digits worse.
        const double size = object.number("Lcl Scaling", 1);
        const auto is_that_size = [&](DVec3 scale) {
            return max_component(abs(scale - DVec3{size, size, size})) <= 1e-4 * size;
        };
        return size > 1e-6 && is_that_size(object.vector("Lcl Scaling", {1, 1, 1})) &&
               survey_.always(object, "Lcl Scaling", Signal::Kind::scale, document_.budget, is_that_size);
    }

    void find_splits() {
        std::vector<bool> needed(models_.size()), inherits_unevenly(models_.size());
        for (const Model& model : models_)
            if (model.inheritance != Inheritance::matrix) needed[static_cast<std::size_t>(model.parent)] = true;
        for (std::size_t i = 0; i < models_.size(); ++i) {
            Model& model = models_[i];
            if (model.inheritance != Inheritance::matrix && parent_of(model)->split)
                inherits_unevenly[i] = model.inheritance == Inheritance::componentwise ||
                                       inherits_unevenly[static_cast<std::size_t>(model.parent)];
            model.split = needed[i] && (inherits_unevenly[i] || !has_plain_scale(*model.object));
        }
    }

    void find_presence() {
        for (std::size_t i = 0; i < models_.size(); ++i) {
            Model& model = models_[i];
            const Object& object = *model.object;
            const Model* parent = parent_of(model);
            if (parent != nullptr && (parent->presence == Model::Presence::coarser_level ||
                                      object.number("Visibility Inheritance", 1) != 0)) {
                model.presence = parent->presence;
                model.toggle = model.next_toggle = parent->toggle;
            }
            // A group's children are its levels, finest first. Their visibility only records where the camera was.
            if (parent != nullptr && parent->attribute->subtype == "LodGroup") {
                if (parent != &model - 1) model.presence = Model::Presence::coarser_level;
                continue;
            }
            const bool visible = object.number("Visibility", 1) > 0;
            if (object.number("Show", 1) != 0 &&
                !survey_.always(object, "Visibility", Signal::Kind::flag, document_.budget,
                                [&](DVec3 value) { return (value.x > 0) == visible; }))
                model.toggle = static_cast<std::int32_t>(i);
            else if ((!visible || object.number("Show", 1) == 0) && model.presence == Model::Presence::drawn)
                model.presence = Model::Presence::hidden;
        }
    }

    void add_nodes(const DMat4& axes) {
        std::vector<SceneNode>& nodes = document_.context.scene.nodes;
        const Take stored;
        const Poser poser(models_, stored);
        for (std::size_t i = 0; i < models_.size(); ++i) {
            Model& model = models_[i];
            SceneNode node = {
                .name = model.object->name, .translation = poser.translation(i, 0), .rotation = poser.rotation(i, 0)};
            if (const Model* parent = parent_of(model))
                node.parent = static_cast<std::int32_t>(
                    model.inheritance == Inheritance::matrix ? parent->node : parent->unscaled_node);
            model.unscaled_node = static_cast<std::uint32_t>(nodes.size());
            if (model.split) {
                node.name += " (unscaled)";
                node = {.name = model.object->name, .parent = append(nodes, std::move(node))};
            }
            document_.budget.spend(3 * static_cast<double>(poser.scale_signals(i).size()));
            node.scale = poser.scale(i, 0);
            if (model.object == &document_.root()) set_local_transform(node, axes);
            model.node = static_cast<std::uint32_t>(append(nodes, std::move(node)));
        }
    }

    const Document& document_;
    TakeSurvey survey_;
    Hierarchy hierarchy_;
    std::vector<Model>& models_;
};

} // namespace

Hierarchy add_hierarchy(const Document& document, std::span<const Take> takes) {
    return HierarchyBuilder(document, takes).build();
}

} // namespace drft::import_detail::fbx
