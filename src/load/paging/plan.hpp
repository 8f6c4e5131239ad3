#pragma once

#include "load/paging/parcel.hpp"

namespace drft::load_detail {

/// Which items some foci want, as far as the budget goes. Each choice leans toward the one before.
class Plan {
public:
    struct Choice {
        bool wants_ground = false, ground_fits = false;
        bool underfoot = false; ///< A focus is over its ground.
        /// The level that the foci ask for, and the one that fits; `no_ordinal` stands for the far view.
        std::uint32_t asked_level = no_ordinal, level = no_ordinal;
    };

    explicit Plan(const Depot& depot);

    [[nodiscard]] bool make_room();
    void choose(std::span<const Focus> foci);
    bool wants(std::uint32_t item) const { return marks_[item] == round_; }

    /// The items that a level needs. Without its pictures it can still be drawn.
    void for_each_need(std::uint32_t region, std::uint32_t level, FunctionRef<void(std::uint32_t item)> visit) const;
    void for_each_picture(std::uint32_t region, std::uint32_t level, FunctionRef<void(std::uint32_t item)> visit) const;

    Array<std::uint32_t> wishes; ///< Items, the most pressing first. All ground comes before all else.
    Array<Choice> choices;       ///< For each region.
    /// The regions within a focus's view, nearest first.
    Array<std::pair<double, std::uint32_t>> in_view;

private:
    template <class Items>
    bool wish_all(Items for_each_item);
    bool wish(std::uint32_t item);
    void pictures_of(std::uint32_t mesh, FunctionRef<void(std::uint32_t item)> visit) const;
    void choose_ground(std::span<const Focus> foci);
    std::uint32_t level_for(std::uint32_t region, double tolerance) const;
    void choose_levels(std::span<const Focus> foci);

    const Depot& depot_;
    const Catalogue& catalogue_;
    Array<std::uint64_t> marks_; ///< For each item, the last round that wanted it.
    std::uint64_t round_ = 1;
    /// Of the wishes so far: what they keep, and the most that any one needs on its way.
    std::uint64_t kept_bytes_ = 0, working_bytes_ = 0;
};

} // namespace drft::load_detail
