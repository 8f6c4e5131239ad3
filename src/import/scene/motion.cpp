#include "import/scene/motion.hpp"

#include <algorithm>

namespace drft::import_detail {

std::uint64_t set_influences(ScenePrimitive& primitive, std::span<std::vector<Influence>> influences) {
    const std::size_t width = std::ranges::any_of(influences, [](const auto& list) { return list.size() > 4; }) ? 8 : 4;
    primitive.influences = static_cast<std::uint32_t>(width);
    primitive.joints.assign(width * influences.size(), 0);
    primitive.weights.assign(width * influences.size(), 0);
    std::uint64_t crowded = 0;
    for (std::size_t vertex = 0; vertex < influences.size(); ++vertex) {
        std::vector<Influence>& list = influences[vertex];
        std::ranges::sort(list, {},
                          [](const Influence& influence) { return std::pair(-influence.weight, influence.joint); });
        crowded += list.size() > width;
        list.resize(std::min(list.size(), width));
        float total = 0;
        for (const Influence& influence : list) total += influence.weight;
        for (std::size_t i = 0; i < list.size(); ++i) {
            primitive.joints[width * vertex + i] = list[i].joint;
            primitive.weights[width * vertex + i] = list[i].weight / total;
        }
    }
    return crowded;
}

void set_blend_weights(std::span<const BlendStop> stops, double amount, std::span<double> weights) {
    const auto to = std::ranges::upper_bound(stops.begin() + 1, stops.end() - 1, amount, {}, &BlendStop::amount);
    const BlendStop& from = *(to - 1);
    const double share = to->amount > from.amount ? (amount - from.amount) / (to->amount - from.amount) : 1;
    if (from.target >= 0) weights[static_cast<std::size_t>(from.target)] = 1 - share;
    if (to->target >= 0) weights[static_cast<std::size_t>(to->target)] = share;
}

void add_matrix_tracks(SceneClip& clip, std::uint32_t node, std::span<const double> seconds,
                       std::span<const DMat4> transforms) {
    SceneTrack translations = {.node = node, .property = SceneProperty::translation};
    for (const double time : seconds) translations.times.push_back(static_cast<float>(time));
    SceneTrack rotations = translations, scales = translations;
    rotations.property = SceneProperty::rotation;
    scales.property = SceneProperty::scale;
    Quat last;
    for (const DMat4& transform : transforms) {
        SceneNode trs;
        set_local_transform(trs, transform);
        const Vec3 translation = to_float(trs.translation), scale = to_float(trs.scale);
        const Quat q = to_float(trs.rotation);
        // Of the two quaternions for a turn, the one nearer the last.
        last = q.x * last.x + q.y * last.y + q.z * last.z + q.w * last.w < 0 ? Quat{-q.x, -q.y, -q.z, -q.w} : q;
        translations.values.insert(translations.values.end(), {translation.x, translation.y, translation.z});
        rotations.values.insert(rotations.values.end(), {last.x, last.y, last.z, last.w});
        scales.values.insert(scales.values.end(), {scale.x, scale.y, scale.z});
    }
    for (SceneTrack* track : {&translations, &rotations, &scales}) clip.tracks.push_back(std::move(*track));
}

} // namespace drft::import_detail
