// A model's transform is, from its translation T, offsets, pivots, rotations and scale S,
//     T Roff Rp Rpre R Rpost^-1 Rp^-1 Soff Sp S Sp^-1,
// which is exactly one translation, one rotation and S. Each of the three is evaluated for itself.
//
// A scene knows only inheritance by matrix. A child that inherits in another way hangs from its parent's unscaled node.
// It then applies the parent's scale to its own translation, and multiplies its own scale by what it does inherit.
// Under a parent whose scale is uniform and constant no such node is needed, since that scale commutes with a turn.

#include "import/fbx/hierarchy.hpp"

namespace drft::import_detail::fbx {

ModelSignals::ModelSignals(const Object& model, const Take& take) {
    const auto signal = [&](std::string_view name) { return Signal(take, model, name, model.vector(name)); };
    // The order and the turns before and after count only while they are switched on.
    if (model.number("RotationActive", 1) != 0 && model.number("RotationSpaceForLimitOnly", 0) == 0) {
        const std::int32_t stated = to_integer(model.number("RotationOrder", 0));
        if (stated >= 0 && stated <= 5) order = static_cast<RotationOrder>(stated);
        pre_rotation = signal("PreRotation");
        post_rotation = signal("PostRotation");
    }
    translation = signal("Lcl Translation");
    rotation = {take, model, "Lcl Rotation", model.vector("Lcl Rotation"), Signal::Kind::rotation, order};
    scale = {take, model, "Lcl Scaling", model.vector("Lcl Scaling", {1, 1, 1}), Signal::Kind::scale};
    rotation_offset = signal("RotationOffset");
    rotation_pivot = signal("RotationPivot");
    scaling_offset = signal("ScalingOffset");
    scaling_pivot = signal("ScalingPivot");
    visibility = {take, model, "Visibility", model.vector("Visibility", {1, 1, 1}), Signal::Kind::flag};
}

Poser::Poser(std::span<const Model> models, const Take& take) : models_(models) {
    signals_.reserve(models.size());
    for (const Model& model : models) signals_.emplace_back(*model.object, take);
}

bool Poser::hangs_unscaled(std::size_t model) const {
    const Model& child = models_[model];
    return child.parent >= 0 && child.inheritance != Inheritance::matrix &&
           models_[static_cast<std::size_t>(child.parent)].split;
}

/// The node's scale is the product of the signals that this visits and the factor that it gives.
template <class Visit>
DVec3 Poser::visit_scales(std::size_t model, const Visit& visit) const {
    visit(signals_[model].scale);
    for (; hangs_unscaled(model); model = static_cast<std::size_t>(models_[model].parent))
        if (models_[model].inheritance == Inheritance::componentwise)
            visit(signals_[static_cast<std::size_t>(models_[model].parent)].scale);
    if (models_[model].parent < 0 || models_[model].inheritance != Inheritance::compensated) return {1, 1, 1};
    const DVec3 undone = signals_[static_cast<std::size_t>(models_[model].parent)].scale.rest();
    return {1 / undone.x, 1 / undone.y, 1 / undone.z};
}

DVec3 Poser::scale(std::size_t model, double tick) const {
    DVec3 product = {1, 1, 1};
    const DVec3 factor = visit_scales(model, [&](const Signal& signal) { product = product * signal.at(tick); });
    return product * factor;
}

std::vector<const Signal*> Poser::scale_signals(std::size_t model) const {
    std::vector<const Signal*> signals;
    visit_scales(model, [&](const Signal& signal) { signals.push_back(&signal); });
    return signals;
}

DQuat Poser::rotation(std::size_t model, double tick) const {
    const ModelSignals& own = signals_[model];
    return from_euler(own.pre_rotation.at(tick)) * from_euler(own.rotation.at(tick), own.order) *
           conjugate(from_euler(own.post_rotation.at(tick)));
}

std::vector<const Signal*> Poser::rotation_signals(std::size_t model) const {
    const ModelSignals& own = signals_[model];
    return {&own.pre_rotation, &own.rotation, &own.post_rotation};
}

DVec3 Poser::translation(std::size_t model, double tick) const {
    const ModelSignals& own = signals_[model];
    const DVec3 pivot = own.rotation_pivot.at(tick), scaling_pivot = own.scaling_pivot.at(tick);
    DVec3 arm = own.scaling_offset.at(tick) - pivot;
    if (scaling_pivot != DVec3{}) arm += scaling_pivot - own.scale.at(tick) * scaling_pivot;
    DVec3 moved = own.translation.at(tick) + own.rotation_offset.at(tick) + pivot;
    if (arm != DVec3{}) moved += rotate(rotation(model, tick), arm);
    return hangs_unscaled(model) ? moved * scale(static_cast<std::size_t>(models_[model].parent), tick) : moved;
}

std::vector<const Signal*> Poser::translation_signals(std::size_t model) const {
    const ModelSignals& own = signals_[model];
    std::vector<const Signal*> signals;
    if (hangs_unscaled(model)) signals = scale_signals(static_cast<std::size_t>(models_[model].parent));
    signals.insert(signals.end(), {&own.translation, &own.rotation_offset});
    for (const Signal* pivot : {&own.rotation_pivot, &own.scaling_offset, &own.scaling_pivot}) {
        if (!pivot->is_driven() && pivot->rest() == DVec3{}) continue;
        signals.insert(signals.end(), {&own.rotation_pivot, &own.scaling_offset, &own.scaling_pivot, &own.scale,
                                       &own.pre_rotation, &own.rotation, &own.post_rotation});
        break;
    }
    return signals;
}

bool Poser::is_visible(std::size_t model, double tick) const {
    for (const Signal* signal : visibility_signals(model))
        if (signal->at(tick).x <= 0) return false;
    return true;
}

std::vector<const Signal*> Poser::visibility_signals(std::size_t model) const {
    std::vector<const Signal*> signals;
    for (std::int32_t i = models_[model].toggle; i >= 0; i = models_[static_cast<std::size_t>(i)].next_toggle)
        signals.push_back(&signals_[static_cast<std::size_t>(i)].visibility);
    return signals;
}

} // namespace drft::import_detail::fbx
