// Blends a take's layers. With b the value below, v the layer's and w its weight:
//                                        add         mix
//     numbers                            b + w v     b + w (v - b)
//     scales that multiply               b v^w       b^(1 - w) v^w
//     rotations that compose             b v^w       b (b^-1 v)^w

#include "base/internal/elementary.hpp"
#include "import/fbx/take.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

DVec3 signed_power(DVec3 base, double exponent) {
    if (exponent == 0) return {1, 1, 1};
    for (std::size_t i = 0; i < 3 && exponent != 1; ++i)
        if (base[i] != 0) base[i] = std::copysign(power(std::abs(base[i]), exponent), base[i]);
    return base;
}

} // namespace

DVec3 Channel::at(double tick, DVec3 otherwise) const {
    for (std::size_t i = 0; i < 3; ++i)
        otherwise[i] = curves[i] ? curves[i]->at(tick) : constants[i].value_or(otherwise[i]);
    return otherwise;
}

Signal::Signal(const Take& take, const Object& object, std::string_view property, DVec3 rest, Kind kind,
               RotationOrder order)
    : layers_(take.layers), rest_(rest), kind_(kind), order_(order) {
    const auto found = take.targets.find({object.index, property});
    if (found == take.targets.end()) return;
    found->second.used = true;
    channels_ = found->second.channels;
}

DVec3 Signal::blend(const Layer& layer, DVec3 below, DVec3 value, double weight) const {
    const bool adds = layer.mode == Layer::Mode::add;
    if (kind_ == Kind::flag) return weight > 0 ? value : below;
    if (kind_ == Kind::scale && layer.multiplies_scales)
        return (adds ? below : signed_power(below, 1 - weight)) * signed_power(value, weight);
    if (kind_ == Kind::rotation && layer.composes_rotations) {
        const DQuat from = from_euler(below, order_), to = from_euler(value, order_);
        return to_euler(from * scale_angle(adds ? to : conjugate(from) * to, weight), order_);
    }
    return below + (adds ? value : value - below) * weight;
}

DVec3 Signal::at(double tick) const {
    DVec3 value = rest_;
    for (const Channel& channel : channels_) {
        const Layer& layer = layers_[channel.layer];
        if (layer.mode == Layer::Mode::replace) {
            value = channel.at(tick, value);
            continue;
        }
        const double neutral = kind_ == Kind::scale && layer.multiplies_scales ? 1 : 0;
        const DVec3 unchanged = layer.mode == Layer::Mode::add ? DVec3{neutral, neutral, neutral} : value;
        const double weight = std::clamp(layer.weight.at(tick, {}).x / 100, 0.0, 1.0);
        value = blend(layer, value, channel.at(tick, unchanged), weight);
    }
    return value;
}

std::size_t Signal::add_curves(std::vector<const Curve*>& curves) const {
    for (const Channel& channel : channels_)
        for (const Channel* source : {&channel, &layers_[channel.layer].weight})
            for (const std::shared_ptr<const Curve>& curve : source->curves)
                if (curve && !curve->is_flat()) curves.push_back(curve.get());
    return 1 + 3 * channels_.size();
}

} // namespace drft::import_detail::fbx
