#include "import/fbx/clips.hpp"

#include "import/fbx/sampler.hpp"

#include <algorithm>

namespace drft::import_detail::fbx {
namespace {

std::vector<double> numbers_of(DVec3 v) {
    return {v.x, v.y, v.z};
}

void put(DVec3 v, std::span<double> out) {
    for (std::size_t i = 0; i < 3; ++i) out[i] = v[i];
}

class ClipBuilder {
public:
    ClipBuilder(const Document& document, const Hierarchy& hierarchy, const Take& take)
        : document_(document), scene_(document.context.scene), models_(hierarchy.models), take_(take),
          poser_(hierarchy.models, take) {}

    SceneClip clip;
    bool poses_something = false; ///< Even if it is as it rests.

    void add_model(std::size_t i) {
        const Model& model = models_[i];
        const SceneNode& moved = scene_.nodes[model.unscaled_node];
        const DQuat turn = moved.rotation;
        add(model.unscaled_node,
            {SceneProperty::translation, poser_.translation_signals(i), numbers_of(moved.translation),
             [&](double tick, std::span<double> out) { put(poser_.translation(i, tick), out); }});
        add(model.unscaled_node, {SceneProperty::rotation,
                                  poser_.rotation_signals(i),
                                  {turn.x, turn.y, turn.z, turn.w},
                                  [&](double tick, std::span<double> out) {
                                      const DQuat q = poser_.rotation(i, tick);
                                      put({q.x, q.y, q.z}, out);
                                      out[3] = q.w;
                                  }});
        add(model.node, {SceneProperty::scale, poser_.scale_signals(i), numbers_of(scene_.nodes[model.node].scale),
                         [&](double tick, std::span<double> out) { put(poser_.scale(i, tick), out); }});
    }

    void add_visibility(const Drawing& drawing) {
        add(drawing.node,
            {SceneProperty::scale, poser_.visibility_signals(drawing.model),
             numbers_of(scene_.nodes[drawing.node].scale),
             [&](double tick, std::span<double> out) {
                 std::ranges::fill(out, poser_.is_visible(drawing.model, tick) ? 1 : 0);
             }},
            SceneInterpolation::step);
    }

    void add_morphs(const Drawing& drawing) {
        const std::vector<BlendChannel>& channels = *drawing.channels;
        std::vector<Signal> percents;
        std::vector<const Signal*> signals;
        percents.reserve(channels.size());
        signals.reserve(channels.size());
        for (const BlendChannel& channel : channels)
            signals.push_back(
                &percents.emplace_back(take_, *channel.owner, channel.property, DVec3{channel.rest_percent, 0, 0}));
        const std::vector<float>& rest =
            scene_.meshes[static_cast<std::size_t>(scene_.nodes[drawing.node].mesh)].morph_weights;
        add(drawing.node, {SceneProperty::morph_weights,
                           signals,
                           {rest.begin(), rest.end()},
                           [&](double tick, std::span<double> out) {
                               for (std::size_t i = 0; i < channels.size(); ++i)
                                   set_blend_weights(channels[i].stops, percents[i].at(tick).x, out);
                           }});
    }

private:
    void add(std::uint32_t node, const Motion& motion, SceneInterpolation interpolation = SceneInterpolation::linear) {
        document_.budget.spend(static_cast<double>(1 + motion.signals.size() + motion.rest.size()));
        if (std::ranges::none_of(motion.signals, &Signal::is_driven)) return;
        poses_something = true;
        SceneTrack track = sample_motion(document_, take_, motion);
        track.node = node;
        track.interpolation = interpolation;
        if (!track.times.empty()) clip.tracks.push_back(std::move(track));
    }

    const Document& document_;
    const Scene& scene_;
    std::span<const Model> models_;
    const Take& take_;
    const Poser poser_;
};

void note_unused_curves(const Document& document, const Take& take) {
    const auto changes = [](const Channel& channel) {
        return std::ranges::any_of(channel.curves, [](const auto& curve) { return curve && !curve->is_flat(); });
    };
    for (const auto& [key, target] : take.targets) {
        // Blender also connects the curve of a blend shape's channel to a property of the geometry.
        if (target.used || (document.blender_version > 0 && document.objects[key.first].kind == "Geometry")) continue;
        if (std::ranges::any_of(target.channels, changes))
            document.context.drop("the animation of the property %s", Quoted(key.second).c_str());
    }
}

} // namespace

void add_clip(const Document& document, const Hierarchy& hierarchy, std::span<const Drawing> drawings,
              const Take& take) {
    ClipBuilder builder(document, hierarchy, take);
    builder.clip.name = take.name;
    try {
        for (std::size_t i = 0; i < hierarchy.models.size(); ++i) builder.add_model(i);
        for (const Drawing& drawing : drawings) {
            if (drawing.toggled) builder.add_visibility(drawing);
            if (!drawing.channels->empty()) builder.add_morphs(drawing);
        }
    } catch (const Error& error) {
        throw error.within("take %s", Quoted(take.name).c_str());
    }
    note_unused_curves(document, take);
    // A character's still pose is worth its name, even where it is the stored one.
    Scene& scene = document.context.scene;
    if (!builder.clip.tracks.empty() || (builder.poses_something && !scene.skins.empty()))
        scene.clips.push_back(std::move(builder.clip));
}

} // namespace drft::import_detail::fbx
