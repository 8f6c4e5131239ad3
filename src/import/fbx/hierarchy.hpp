#pragma once

#include "import/fbx/take.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace drft::import_detail::fbx {

/// How a model takes its parent's scale. The file calls them RrSs, RSrs and Rrs, and numbers them so.
enum class Inheritance : std::uint8_t {
    componentwise, ///< Along its own axes, so that it never shears.
    matrix,        ///< Along the parent's axes, as in any scene graph.
    compensated,   ///< Not at all: Maya's segment scale compensation.
};

struct Model {
    const Object* object = nullptr;
    const Object* attribute = nullptr; ///< Its geometry, light or camera. In FBX 6 that is mostly the object itself.
    std::int32_t parent = -1;          ///< An earlier model.
    Inheritance inheritance = Inheritance::matrix;
    /// It is two nodes, one that moves and turns and under it one that scales, since a child needs the first alone.
    bool split = false;

    enum class Presence : std::uint8_t { drawn, hidden, coarser_level };
    Presence presence = Presence::drawn;
    /// The nearest of itself and its ancestors whose visibility some take changes, and which it obeys; or -1.
    std::int32_t toggle = -1;
    std::int32_t next_toggle = -1; ///< The nearest above it.

    /// Scene nodes. They are the same unless it is split; `node` has the model's name and whole transform.
    std::uint32_t unscaled_node = 0, node = 0;
};

struct Hierarchy {
    std::vector<Model> models;           ///< Parents first.
    std::vector<std::int32_t> by_object; ///< Each object's model, or -1.
};

/// Adds a scene node for each model, in the stored pose, and sets the scene's units and axes.
Hierarchy add_hierarchy(const Document& document, std::span<const Take> takes);

/// A model's properties through one take, or with an empty take as they are stored.
struct ModelSignals {
    ModelSignals(const Object& model, const Take& take);

    RotationOrder order = RotationOrder::xyz;
    Signal translation, rotation, scale, pre_rotation, post_rotation;
    Signal rotation_offset, rotation_pivot, scaling_offset, scaling_pivot;
    Signal visibility;
};

/// The local transforms of the models' scene nodes through one take. It views the models and the take.
class Poser {
public:
    Poser(std::span<const Model> models, const Take& take);

    DVec3 translation(std::size_t model, double tick) const;
    DQuat rotation(std::size_t model, double tick) const;
    DVec3 scale(std::size_t model, double tick) const;
    bool is_visible(std::size_t model, double tick) const;

    /// What each of those depends on.
    std::vector<const Signal*> translation_signals(std::size_t model) const;
    std::vector<const Signal*> rotation_signals(std::size_t model) const;
    std::vector<const Signal*> scale_signals(std::size_t model) const;
    std::vector<const Signal*> visibility_signals(std::size_t model) const;

private:
    template <class Visit>
    DVec3 visit_scales(std::size_t model, const Visit& visit) const;
    bool hangs_unscaled(std::size_t model) const;

    std::span<const Model> models_;
    std::vector<ModelSignals> signals_;
};

} // namespace drft::import_detail::fbx
