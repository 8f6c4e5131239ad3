#include "import/usd/blend_shapes.hpp"

#include <algorithm>

namespace drft::import_detail::usd {

BlendShapes::BlendShapes(ImportContext& context, const Stage& stage, const Prim& mesh) : context_(context) {
    const std::vector<std::string>& names = mesh["skel:blendShapes"].value().texts;
    const std::vector<std::string> paths = mesh.targets("skel:blendShapeTargets");
    for (std::size_t i = 0; i < paths.size(); ++i) {
        const Prim* const shape = stage.find(paths[i]);
        if (shape == nullptr || i >= names.size()) {
            context.drop("the blend shape %s, which is absent or has no name", Quoted(paths[i]).c_str());
            continue;
        }
        Channel& channel = channels_.emplace_back(Channel{names[i], {{0, -1}}});
        const auto add = [&](std::string name, double amount, Attribute offsets) {
            or_throw(context.charge(1, 256 + name.size(), "its blend shapes"));
            channel.stops.push_back({amount, append(targets_, {std::move(name), shape, offsets})});
        };
        add(names[i], 1, (*shape)["offsets"]);
        constexpr std::string_view prefix = "inbetweens:";
        for (const std::string_view property : shape->properties_starting(prefix))
            if (const double amount = shape->weight(property); amount != 0 && amount != 1)
                add((names[i] + ':').append(property.substr(prefix.size())), amount, (*shape)[property]);
        std::ranges::stable_sort(channel.stops, {}, &BlendStop::amount);
    }
}

std::vector<double> BlendShapes::Target::moves(std::size_t point_count) const {
    const std::span<const double> points = (*shape)["pointIndices"].numbers(), numbers = offsets.numbers();
    std::vector<double> moves(3 * point_count);
    for (std::size_t i = 0; i < std::min(numbers.size() / 3, points.empty() ? point_count : points.size()); ++i) {
        const std::size_t point = points.empty() ? i : to_index(points[i], point_count, "a blend shape's point");
        for (std::size_t axis = 0; axis < 3; ++axis) moves[3 * point + axis] += numbers[3 * i + axis];
    }
    return moves;
}

std::vector<std::size_t> BlendShapes::places_in(const Prim& animation) const {
    std::map<std::string_view, std::size_t> by_name;
    for (std::size_t i = 0; const std::string& name : animation["blendShapes"].value().texts)
        by_name.emplace(name, i++);
    std::vector<std::size_t> places;
    for (const Channel& channel : channels_) {
        const auto found = by_name.find(channel.name);
        places.push_back(found == by_name.end() ? SIZE_MAX : found->second);
    }
    return places;
}

void BlendShapes::append_weights(std::span<const std::size_t> places, std::span<const double> amounts,
                                 std::vector<float>& weights) const {
    std::vector<double> exact(targets_.size());
    for (std::size_t i = 0; i < channels_.size(); ++i)
        if (places[i] < amounts.size()) set_blend_weights(channels_[i].stops, amounts[places[i]], exact);
    for (const double weight : exact) weights.push_back(static_cast<float>(weight));
}

std::vector<float> BlendShapes::rest_weights(const Prim& animation) const {
    std::vector<float> weights;
    append_weights(places_in(animation), animation["blendShapeWeights"].numbers(), weights);
    return weights;
}

SceneTrack BlendShapes::track(const Prim& animation) const {
    const Attribute amounts = animation["blendShapeWeights"];
    const std::vector<std::size_t> places = places_in(animation);
    std::vector<double> times;
    amounts.add_times(times);
    SceneTrack track = {.property = SceneProperty::morph_weights};
    const std::size_t samples = times.size();
    if (samples < 2) return track;
    or_throw(context_.charge(samples, 16 * targets_.size(), "its animation"));
    // The targets' weights bend where an amount passes an in-between, so those moments are keys too.
    for (std::size_t key = 0; key + 1 < samples; ++key) {
        const double start = times[key], end = times[key + 1];
        const std::vector<double> from = amounts.numbers_at(start), to = amounts.numbers_at(end);
        for (std::size_t i = 0; i < channels_.size(); ++i) {
            if (places[i] >= std::min(from.size(), to.size())) continue;
            for (const BlendStop& stop : std::span(channels_[i].stops).subspan(1, channels_[i].stops.size() - 2))
                if (const double share = (stop.amount - from[places[i]]) / (to[places[i]] - from[places[i]]);
                    share > 0 && share < 1)
                    times.push_back(start + (end - start) * share);
        }
    }
    or_throw(context_.charge(times.size() - samples, 16 * targets_.size(), "its animation"));
    std::ranges::sort(times);
    for (const double time : times) {
        track.times.push_back(static_cast<float>(time));
        append_weights(places, amounts.numbers_at(time), track.values);
    }
    return track;
}

} // namespace drft::import_detail::usd
