// Finds the takes. FBX 7 connects curves to curve nodes, those to a property and a layer, and layers to a stack. FBX 6
// has a section of takes, with one layer each, in which channels nest under the name of their object.

#include "import/fbx/take.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

std::size_t component_named(std::string_view name) {
    if (name.starts_with("d|")) name.remove_prefix(2);
    return name == "Y" ? 1 : name == "Z" ? 2 : 0;
}

/// A take that states no span lasts from its first key to its last.
void set_span(Take& take, double start, double stop) {
    if (!(start < stop && std::abs(start) < 1e19 && std::abs(stop) < 1e19)) {
        start = 1e19;
        stop = -1e19;
        for (const auto& [key, target] : take.targets)
            for (const Channel& channel : target.channels)
                for (const std::shared_ptr<const Curve>& curve : channel.curves) {
                    if (!curve) continue;
                    start = std::min(start, curve->first_tick());
                    stop = std::max(stop, curve->last_tick());
                }
    }
    if (start > stop) return;
    take.start = start;
    take.stop = stop;
}

class TakeReader {
public:
    explicit TakeReader(const Document& document) : document_(document) {}

    Take read_stack(const Object& stack) {
        Take take = {.name = stack.name};
        const std::vector<const Object*> layers = stack.sources_of("AnimationLayer");
        const auto is_solo = [](const Object* layer) { return layer->number("Solo", 0) != 0; };
        const bool any_solo = std::ranges::any_of(layers, is_solo);
        for (const Object* layer : layers) {
            const bool is_base = layer == layers[0];
            if (layer->number("Mute", 0) == 0 && (is_base || !any_solo || is_solo(layer)))
                add_layer(*layer, is_base, take);
        }
        const bool local = stack.number("LocalStart", 0) < stack.number("LocalStop", 0);
        set_span(take, stack.number(local ? "LocalStart" : "ReferenceStart", 0),
                 stack.number(local ? "LocalStop" : "ReferenceStop", 0));
        return take;
    }

    Take read_take(const Record& record) {
        Take take = {.name = document_.unescape(record.text()), .layers = {{}}};
        for (const Record& owner : record.children) {
            const Object* object = owner["Channel"] ? document_.find(owner.values().next()) : nullptr;
            if (object == nullptr) continue;
            for (const Record& channel : owner.children) {
                if (channel.name != "Channel") continue;
                if (channel.text() != "Transform") {
                    add_channel(*object, channel.text(), channel, take);
                    continue;
                }
                for (const Record& part : channel.children) {
                    const std::string_view letter = part.text();
                    if (letter == "T") add_channel(*object, "Lcl Translation", part, take);
                    if (letter == "R") add_channel(*object, "Lcl Rotation", part, take);
                    if (letter == "S") add_channel(*object, "Lcl Scaling", part, take);
                }
            }
        }
        Values span = record["LocalTime"].values();
        const double start = span.next().number;
        set_span(take, start, span.next().number);
        return take;
    }

private:
    std::shared_ptr<const Curve> curve_of(const Record& record) {
        const auto [found, is_new] = curves_.try_emplace(&record);
        if (is_new)
            if (std::optional<Curve> curve = Curve::read(document_, record))
                found->second = std::make_shared<const Curve>(std::move(*curve));
        return found->second;
    }

    Channel channel_of(const Object& curve_node, std::size_t layer) {
        document_.budget.spend(static_cast<double>(curve_node.properties.size() + curve_node.sources.size() +
                                                   curve_node.destinations.size()));
        Channel channel = {.layer = layer};
        for (const auto& [name, property] : curve_node.properties)
            if (name != "d") channel.constants[component_named(name)] = property.value.x;
        for (const Link& link : curve_node.sources)
            if (link.object->kind == "AnimationCurve" && !channel.curves[component_named(link.property)])
                channel.curves[component_named(link.property)] = curve_of(*link.object->record);
        return channel;
    }

    void add_layer(const Object& source, bool is_base, Take& take) {
        const double mode = is_base ? 1 : source.number("BlendMode", 0);
        Layer layer = {.mode = mode == 0   ? Layer::Mode::add
                               : mode == 1 ? Layer::Mode::replace
                                           : Layer::Mode::mix,
                       .composes_rotations = source.number("RotationAccumulationMode", 0) == 0,
                       .multiplies_scales = source.number("ScaleAccumulationMode", 0) == 0};
        document_.budget.spend(static_cast<double>(source.sources.size()));
        for (const Object* curve_node : source.sources_of("AnimationCurveNode")) {
            const Channel channel = channel_of(*curve_node, take.layers.size());
            for (const Link& link : curve_node->destinations) {
                if (link.object == &source && link.property == "Weight")
                    layer.weight = channel;
                else if (!link.property.empty())
                    add_target(*link.object, link.property, channel, take);
            }
        }
        layer.weight.constants[0] = source.number("Weight", 100);
        take.layers.push_back(std::move(layer));
    }

    void add_channel(const Object& object, std::string_view property, const Record& record, Take& take) {
        Channel channel;
        const auto read_component = [&](const Record& source, std::size_t component) {
            if (source["Default"]) channel.constants[component] = source["Default"].number(0);
            if (source["Key"]) channel.curves[component] = curve_of(source);
        };
        read_component(record, 0);
        for (const Record& part : record.children)
            if (part.name == "Channel") read_component(part, component_named(part.text()));
        add_target(object, property, channel, take);
    }

    void add_target(const Object& object, std::string_view property, const Channel& channel, Take& take) {
        document_.budget.spend(64);
        document_.budget.charge(2, sizeof(Channel), "its takes");
        std::vector<Channel>& channels = take.targets[{object.index, property}].channels;
        if (channels.empty() || channels.back().layer != channel.layer) channels.push_back(channel);
    }

    const Document& document_;
    std::map<const Record*, std::shared_ptr<const Curve>> curves_;
};

} // namespace

std::vector<Take> read_takes(const Document& document) {
    TakeReader reader(document);
    std::vector<Take> takes;
    for (const Object& object : document.objects)
        if (object.kind == "AnimationStack") takes.push_back(reader.read_stack(object));
    if (takes.empty())
        for (const Record& record : document.tree.root["Takes"].children)
            if (record.name == "Take") takes.push_back(reader.read_take(record));
    std::erase_if(takes, [](const Take& take) { return take.targets.empty(); });
    return takes;
}

} // namespace drft::import_detail::fbx
