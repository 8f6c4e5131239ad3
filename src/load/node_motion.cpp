#include "load/node_motion.hpp"

#include "base/internal/try.hpp"
#include "format/internal/input.hpp"
#include "load/keys.hpp"

#include <algorithm>
#include <cmath>

namespace drft::load_detail {
namespace {

using format_detail::Input;

enum Property : std::uint32_t { translation, rotation, scale, morph_weights };
enum Interpolation : std::uint32_t { step, linear, cubic };

template <class T>
std::span<const T> read_list(Input& in) {
    return in.array<T>(in.read());
}

std::string_view read_name(Input& in) {
    const Bytes text = in.bytes(in.read());
    in.skip_padding();
    return {reinterpret_cast<const char*>(text.data()), text.size()};
}

/// A payload of an unknown version has none.
std::uint32_t read_record_count(Input& in) {
    return in.read() == 1 ? in.read() : 0;
}

Mat4 local_matrix(const Node& node) {
    return compose(node.translation, normalize(node.rotation), node.scale);
}

} // namespace

Status NodeMotion::read_clips(Bytes payload, Array<Clip>& listed) {
    Input in(payload);
    std::size_t most_weights = 0;
    for (std::uint32_t left = read_record_count(in), own_clips = 0; left > 0; --left) {
        const Clip clip = {read_name(in), in.read<float>()};
        const auto partner = in.read<std::int32_t>();
        const std::size_t first_track = tracks_.size();
        std::size_t weight_count = 0;
        for (std::uint32_t tracks = in.read(); tracks > 0 && in.status(); --tracks) {
            NodeTrack track = {in.read(), in.read(), in.read(), read_list<float>(in), read_list<float>(in), 0};
            if (track.times.empty() || track.property > morph_weights || track.interpolation > cubic) continue;
            track.width = track.values.size() / (track.times.size() * (track.interpolation == cubic ? 3 : 1));
            if (track.property == morph_weights)
                weight_count += track.width;
            else if (track.width != (track.property == rotation ? 4 : 3))
                continue;
            if (!tracks_.push_back(track)) return out_of_memory("a clip");
        }
        DRFT_TRY(in.status());
        most_weights = std::max(most_weights, weight_count);
        if (!weights_.reserve(most_weights) || !clips_.reserve_more(1) || (partner < 0 && !listed.push_back(clip)))
            return out_of_memory("a clip");
        clips_.push_back_reserved({partner < 0 ? own_clips++ : static_cast<std::uint32_t>(partner), partner >= 0,
                                   first_track, tracks_.size() - first_track});
    }
    return in.status();
}

Status NodeMotion::read_links(Bytes payload, bool of_morphs, FunctionRef<void(const Link&)> visit) {
    Input in(payload);
    for (std::uint32_t left = read_record_count(in); left > 0; --left) {
        const Link link = {in.read(), of_morphs ? in.array<std::uint32_t>(1) : read_list<std::uint32_t>(in)};
        if (of_morphs) {
            for (std::uint32_t targets = in.read(); targets > 0 && in.status(); --targets) {
                in.read<float>();
                read_name(in);
            }
            read_list<Vec3>(in);
        }
        DRFT_TRY(in.status());
        visit(link);
    }
    return in.status();
}

Status NodeMotion::bind(std::span<const Node> nodes) {
    if (tracks_.empty()) return {};
    if (!nodes_.resize(nodes.size())) return out_of_memory("the nodes' motion");
    for (const NodeTrack& track : tracks_)
        if (track.node < nodes.size() && track.property != morph_weights) nodes_[track.node].moves = true;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        NodeState& node = nodes_[i];
        node.stored = &nodes[i];
        node.stored_world = local_matrix(nodes[i]);
        // A parent that does not come earlier could lead round a cycle, so its child counts as a root.
        if (const auto parent = static_cast<std::size_t>(nodes[i].parent); parent < i) {
            node.stored_world = nodes_[parent].stored_world * node.stored_world;
            node.moves |= nodes_[parent].moves;
        }
        node.world = node.stored_world;
    }
    return {};
}

void NodeMotion::apply(const NodeTrack& track, float seconds) {
    const auto [before, after, t, gap] = find_keys(track.times, seconds);
    const auto stored = [&](std::size_t run, std::size_t component) {
        return track.values[run * track.width + component];
    };
    const auto value = [&, a = before, b = after, share = t, span = gap](std::size_t c) {
        if (track.interpolation == step) return stored(a, c);
        if (track.interpolation == linear) return stored(a, c) + (stored(b, c) - stored(a, c)) * share;
        const float rest = 1 - share, ease = share * share * (3 - 2 * share);
        return (1 - ease) * stored(3 * a + 1, c) + ease * stored(3 * b + 1, c) +
               span * share * rest * (rest * stored(3 * a + 2, c) - share * stored(3 * b, c));
    };
    const auto key = [&](std::size_t run) {
        return normalize(Quat{stored(run, 0), stored(run, 1), stored(run, 2), stored(run, 3)});
    };

    NodeState& node = nodes_[track.node];
    if (track.property == morph_weights) {
        node.first_weight = weights_.size();
        node.weight_count = track.width;
        for (std::size_t c = 0; c < track.width; ++c)
            weights_.push_back_reserved(std::isfinite(value(c)) ? value(c) : 0);
    } else if (track.property != rotation) {
        (track.property == scale ? node.posed.scale : node.posed.translation) = Vec3{value(0), value(1), value(2)};
    } else if (track.interpolation == linear) {
        node.posed.rotation = slerp(key(before), key(after), t);
    } else {
        node.posed.rotation = {value(0), value(1), value(2), value(3)};
    }
}

void NodeMotion::sample(std::uint32_t clip, std::uint32_t joint_clips, float seconds) {
    weights_.clear();
    for (NodeState& node : nodes_) {
        node.posed = *node.stored;
        node.weight_count = 0;
    }
    const NodeClip* found = std::ranges::find_if(clips_, [&](const NodeClip& own) {
        return own.has_joint_clip ? own.number == clip && clip < joint_clips : own.number + joint_clips == clip;
    });
    if (found != clips_.end())
        for (const NodeTrack& track : std::span(tracks_).subspan(found->first_track, found->track_count))
            if (track.node < nodes_.size()) apply(track, seconds);

    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        NodeState& node = nodes_[i];
        if (!node.moves) continue;
        node.world = local_matrix(node.posed);
        if (const auto parent = static_cast<std::size_t>(node.posed.parent); parent < i)
            node.world = nodes_[parent].world * node.world;
        node.change = node.world * inverse(node.stored_world);
        const bool finite = std::ranges::all_of(node.change.m, [](float number) { return std::isfinite(number); });
        if (!finite || node.world == node.stored_world) node.change = {};
    }
}

std::span<const float> NodeMotion::weights(std::size_t node) const {
    if (node >= nodes_.size() || nodes_[node].weight_count == 0) return {};
    return std::span(weights_).subspan(nodes_[node].first_weight, nodes_[node].weight_count);
}

} // namespace drft::load_detail
