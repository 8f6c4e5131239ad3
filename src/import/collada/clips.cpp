// A channel replaces some numbers of one element of a node's transform, or a morph weight. A clip is an
// <animation_clip> or, where the file has none, every channel together. Each node's transform is multiplied out
// wherever one of its channels has a key or bends.

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "import/collada/curve.hpp"
#include "import/io/text.hpp"
#include "import/scene/matrix_animation.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::collada {
namespace {

/// It drives the numbers of `element` from `first` on. That is a step of a transform, or a morph's weights.
struct Channel {
    pugi::xml_node element;
    std::size_t first = 0;
    Curve curve;
};
using Channels = std::vector<const Channel*>;

bool is_named(pugi::xml_node element, std::string_view name) {
    return name == element.name();
}

/// Which number a selector such as ".X", "(2)" or "(3)(0)" starts at.
std::optional<std::size_t> selected_number(std::string_view selector) {
    if (selector.empty()) return 0;
    if (selector == ".ANGLE") return 3;
    if (selector.size() == 2 && selector[0] == '.' && selector[1] >= 'X' && selector[1] <= 'Z')
        return static_cast<std::size_t>(selector[1] - 'X');
    if (selector[0] != '(' || !selector.ends_with(')')) return std::nullopt;
    const std::size_t close = selector.find(')');
    const std::uint64_t first = count_in(selector.substr(1, close - 1)).value_or(UINT64_MAX);
    if (close + 1 == selector.size()) return first <= UINT16_MAX ? std::optional<std::size_t>(first) : std::nullopt;
    // Exporters give a matrix's column and then its row, and its numbers are written by rows.
    const std::uint64_t row = count_in(selector.substr(close + 2, selector.size() - close - 3)).value_or(UINT64_MAX);
    return first < 4 && row < 4 ? std::optional<std::size_t>(4 * row + first) : std::nullopt;
}

/// The identity for an element that is no step of a transform, or lacks numbers.
DMat4 matrix_of_step(std::string_view kind, std::span<const double> numbers) {
    const auto vector = [&](std::size_t at) { return DVec3{numbers[at], numbers[at + 1], numbers[at + 2]}; };
    DMat4 matrix;
    if (kind == "translate" && numbers.size() >= 3) return compose(vector(0), DQuat(), DVec3{1, 1, 1});
    if (kind == "scale" && numbers.size() >= 3) return compose(DVec3(), DQuat(), vector(0));
    if (kind == "rotate" && numbers.size() >= 4) {
        const SineCosine half = sine_cosine(std::fmod(numbers[3], 720) * pi / 360);
        const DVec3 axis = normalize(vector(0)) * half.sine;
        return compose(DVec3(), normalize(DQuat{axis.x, axis.y, axis.z, half.cosine}), DVec3{1, 1, 1});
    }
    if (kind == "lookat" && numbers.size() >= 9) {
        const DVec3 eye = vector(0), z = normalize(eye - vector(3), {0, 0, 1}),
                    x = normalize(cross(vector(6), z), {1, 0, 0}), y = cross(z, x);
        return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, eye.x, eye.y, eye.z, 1}};
    }
    for (std::size_t i = 0; kind == "matrix" && numbers.size() >= 16 && i < 12; ++i)
        matrix.m[i % 4 * 4 + i / 4] = numbers[i];
    return matrix;
}

void drive(const Channel& channel, double time, std::span<double> numbers) {
    for (std::size_t i = 0; i < channel.curve.width() && channel.first + i < numbers.size(); ++i)
        numbers[channel.first + i] = channel.curve.at(time, i);
}

class ClipReader {
public:
    ClipReader(ImportContext& context, const Document& document, const MorphedNodes& morphed)
        : context_(context), scene_(context.scene), document_(document), morphed_nodes_(morphed) {
        for (std::uint32_t i = 0; i < scene_.nodes.size(); ++i) {
            const SceneNode& node = scene_.nodes[i];
            // A light that looks another way than its node is on a child of the same name.
            if (node.parent < 0 || scene_.nodes[static_cast<std::size_t>(node.parent)].name != node.name)
                nodes_by_id_.emplace(node.name, i);
        }
    }

    Status read() {
        std::vector<pugi::xml_node> all;
        for (const pugi::xml_node library : document_.root.children("library_animations"))
            for (const pugi::xml_node element : descendants(library, "channel")) {
                DRFT_TRY(read_channel(element));
                all.push_back(element);
            }
        bool has_clips = false;
        for (const pugi::xml_node library : document_.root.children("library_animation_clips"))
            for (const pugi::xml_node clip : library.children("animation_clip")) {
                std::vector<pugi::xml_node> own;
                for (const pugi::xml_node instance : clip.children("instance_animation")) {
                    const std::vector<pugi::xml_node> parts =
                        descendants(document_.find(instance.attribute("url").value()), "");
                    DRFT_TRY(context_.charge(parts.size(), 64, "its animation"));
                    own.insert(own.end(), parts.begin(), parts.end());
                }
                has_clips |= !own.empty();
                DRFT_TRY(add_clip(clip.attribute("name").as_string(clip.attribute("id").value()), own, clip));
            }
        if (!has_clips) DRFT_TRY(add_clip(scene_.name, all, {}));
        motion_.finish(scene_);
        return {};
    }

private:
    /// The element that a path such as "hip/rotateX.ANGLE" names, and what is left of the path.
    std::pair<pugi::xml_node, std::string_view> resolve(std::string_view path) const {
        const std::size_t slash = path.find('/'), last = path.rfind('/') + 1;
        // An id or a sid may hold dots of its own, so the selector is sought from the end.
        const std::size_t bracket = std::min(path.find('(', last), path.size());
        for (const std::size_t end : {bracket, path.substr(0, bracket).rfind('.')}) {
            if (end == path.npos || end < last) continue;
            pugi::xml_node element = document_.find(path.substr(0, std::min(slash, end)));
            for (std::size_t at = slash; at < end;) {
                const std::size_t next = std::min(path.find('/', at + 1), end);
                element =
                    element.find_child_by_attribute("sid", std::string(path.substr(at + 1, next - at - 1)).c_str());
                at = next;
            }
            if (element) return {element, path.substr(end)};
        }
        return {};
    }

    Status read_channel(pugi::xml_node source) {
        const std::string_view target = source.attribute("target").value();
        auto [element, selector] = resolve(target);
        if (const std::string_view id = target.substr(0, target.find('/')); !element && !document_.find(id)) {
            context_.drop("an animation channel for %s, which is not in the file", Quoted(id).c_str());
            return {};
        }
        if (is_named(element, "float_array")) element = element.parent();
        const std::optional<std::size_t> first = selected_number(selector);
        constexpr std::string_view steps[] = {"matrix", "translate", "rotate", "scale", "lookat"};
        const bool moves_node = std::ranges::count(steps, element.name()) != 0 &&
                                nodes_by_id_.contains(element.parent().attribute("id").value());
        if (!first || (!moves_node && !morphed_nodes_.contains(element))) {
            context_.drop("an animation channel for something other than a node's transform or morph weights");
            return {};
        }
        std::optional<Curve> curve = Curve::read(document_, document_.find(source.attribute("source").value()));
        if (!curve) {
            context_.drop("an animation channel whose keys are missing, out of order or not finite");
            return {};
        }
        DRFT_TRY(context_.charge(curve->times().size(), 64 * curve->width(), "its animation"));
        channels_.emplace(source, Channel{element, *first, std::move(*curve)});
        return {};
    }

    /// The times at which straight lines between samples follow all the channels.
    Result<std::vector<double>> sample_times(const Channels& channels, const TimeRange& range,
                                             std::size_t sample_bytes) {
        std::vector<double> times;
        for (const Channel* channel : channels)
            DRFT_TRY(channel->curve.add_sample_times(context_, range, is_named(channel->element, "rotate"), times));
        for (double& time : times) time = std::clamp(time, range.start, range.end);
        times.push_back(range.end);
        std::ranges::sort(times);
        times.erase(std::unique(times.begin(), times.end()), times.end());
        DRFT_TRY(context_.charge(times.size(), sample_bytes + 16 * channels.size(), "its animation"));
        return times;
    }

    Status add_node_tracks(pugi::xml_node node, const Channels& channels, const TimeRange& range) {
        std::map<pugi::xml_node, std::vector<double>> numbers;
        for (const pugi::xml_node step : node) numbers[step] = numbers_of(step);
        const auto [first, last] = nodes_by_id_.equal_range(node.attribute("id").value());
        const auto copies = static_cast<std::size_t>(std::distance(first, last));
        DRFT_TRY_ASSIGN(std::vector<double> times, sample_times(channels, range, 256 * copies + 16 * numbers.size()));
        std::vector<DMat4> transforms(times.size());
        for (std::size_t i = 0; i < times.size(); ++i) {
            for (const Channel* channel : channels) drive(*channel, times[i], numbers[channel->element]);
            for (const pugi::xml_node step : node)
                transforms[i] = transforms[i] * matrix_of_step(step.name(), numbers[step]);
            times[i] -= range.start;
        }
        for (auto copy = first; copy != last; ++copy) motion_.add(scene_.clips.size(), copy->second, times, transforms);
        return {};
    }

    Status add_weight_tracks(pugi::xml_node source, const Channels& channels, const TimeRange& range, SceneClip& clip) {
        const auto [first, last] = morphed_nodes_.equal_range(source);
        for (auto entry = first; entry != last; ++entry) {
            const std::vector<float>& resting =
                scene_.meshes[static_cast<std::size_t>(scene_.nodes[entry->second].mesh)].morph_weights;
            std::vector<double> weights(resting.begin(), resting.end());
            DRFT_TRY_ASSIGN(const std::vector<double> times, sample_times(channels, range, 4 * weights.size()));
            SceneTrack& track =
                clip.tracks.emplace_back(SceneTrack{.node = entry->second, .property = SceneProperty::morph_weights});
            for (const double time : times) {
                for (const Channel* channel : channels) drive(*channel, time, weights);
                track.times.push_back(static_cast<float>(time - range.start));
                for (const double weight : weights) track.values.push_back(static_cast<float>(weight));
            }
        }
        return {};
    }

    /// Of the channels among `elements`. `stated` may give the times at which it starts and ends.
    Status add_clip(const std::string& name, std::span<const pugi::xml_node> elements, pugi::xml_node stated) {
        // By the offset of what they drive, so that the order is the file's.
        std::map<std::ptrdiff_t, Channels> by_owner;
        TimeRange range;
        for (const pugi::xml_node element : elements) {
            const auto found = channels_.find(element);
            if (found == channels_.end()) continue;
            const Channel& channel = found->second;
            by_owner[(is_named(channel.element, "source") ? channel.element : channel.element.parent()).offset_debug()]
                .push_back(&channel);
            range = {std::min(range.start, channel.curve.times().front()),
                     std::max(range.end, channel.curve.times().back())};
        }
        const double start = number_in(stated.attribute("start").value()).value_or(range.start),
                     end = number_in(stated.attribute("end").value()).value_or(range.end);
        if (start < end && start < range.end && end > range.start && end - start < 1e30) range = {start, end};

        SceneClip clip = {.name = name};
        for (const auto& [offset, channels] : by_owner) {
            const pugi::xml_node element = channels[0]->element;
            DRFT_TRY(is_named(element, "source") ? add_weight_tracks(element, channels, range, clip)
                                                 : add_node_tracks(element.parent(), channels, range));
        }
        if (!by_owner.empty()) scene_.clips.push_back(std::move(clip));
        return {};
    }

    ImportContext& context_;
    Scene& scene_;
    const Document& document_;
    const MorphedNodes& morphed_nodes_;
    std::multimap<std::string_view, std::uint32_t> nodes_by_id_; ///< <instance_node> makes several of one.
    std::map<pugi::xml_node, Channel> channels_;
    MatrixAnimation motion_;
};

} // namespace

Status read_clips(ImportContext& context, const Document& document, const MorphedNodes& morphed) {
    return ClipReader(context, document, morphed).read();
}

} // namespace drft::import_detail::collada
