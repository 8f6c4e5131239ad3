#pragma once

#include "load/pager/catalog.hpp"
#include "load/residency/scene_data.hpp"

namespace drft::load_detail {

/// Which items some foci want, as far as the budget goes: ground by distance, then each region's level by its
/// screen-space error, error * pixels_per_radian / distance <= pixel_error. Hysteresis biases each choice toward the
/// one before.
class Plan {
public:
    struct Choice {
        bool wants_ground = false, ground_fits = false;
        bool underfoot = false; ///< A focus is over its ground.
        /// The level that the foci ask for, and the one that fits; `no_ordinal` stands for the far view.
        std::uint32_t asked_level = no_ordinal, level = no_ordinal;
    };

    /// Both must outlive it.
    Plan(const Catalog& catalog, const PagerOptions& options);

    /// Once the catalog has been built.
    [[nodiscard]] bool reserve();
    void choose(std::span<const Focus> foci);
    bool wants(std::uint32_t item) const { return marks_[item] == round_; }

    /// The items that a level cannot be drawn without; its images are not among them.
    void for_each_dependency(std::uint32_t region, std::uint32_t level,
                             FunctionRef<void(std::uint32_t item)> visit) const;
    void for_each_image(std::uint32_t region, std::uint32_t level, FunctionRef<void(std::uint32_t item)> visit) const;

    /// Null until it is resident. Only its materials say which images a mesh has, so no mesh is planned before.
    const SceneData* scene = nullptr;
    bool draws_splats = false;

    Array<std::uint32_t> requests; ///< Items, the most pressing first. All ground comes before all else.
    Array<Choice> choices;         ///< For each region.
    /// The regions within a focus's view, nearest first.
    Array<std::pair<double, std::uint32_t>> in_view;

private:
    template <class Items>
    bool request_all(Items for_each_item);
    bool request(std::uint32_t item);
    void images_of(std::uint32_t mesh, FunctionRef<void(std::uint32_t item)> visit) const;
    void choose_ground(std::span<const Focus> foci);
    std::uint32_t level_for(std::uint32_t region, double tolerance) const;
    void choose_levels(std::span<const Focus> foci);

    const Catalog& catalog_;
    const PagerOptions& options_;
    Array<std::uint64_t> marks_; ///< For each item, the last round that wanted it.
    std::uint64_t round_ = 1;
    /// Of the requests so far: what they keep, and the most that any one needs on its way.
    std::uint64_t resident_bytes_ = 0, staging_bytes_ = 0;
};

} // namespace drft::load_detail
