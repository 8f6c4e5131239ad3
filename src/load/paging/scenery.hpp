#pragma once

#include "load/paging/parcel.hpp"

namespace drft::load_detail {

/// The parcels that have been handed to the back end or the keeper. Only the frame's thread uses it.
class Scenery {
public:
    explicit Scenery(const Depot& depot)
        : regions(depot.options.allocator), depot_(depot), held_(depot.options.allocator),
          scratch_(depot.options.allocator) {}

    /// Once the catalogue has been read.
    [[nodiscard]] bool make_room();
    /// Hands over a slice of the parcel; true once that was the last. Until then, or `remove`, only ground may come
    /// between.
    Result<bool> add_slice(std::uint32_t item, Parcel& parcel);
    /// Takes back whatever was handed over.
    void remove(std::uint32_t item, Parcel& parcel);
    /// The item that is part-way in, or `no_ordinal`.
    std::uint32_t begun() const { return begun_; }

    const Parcel* held(std::uint32_t item) const { return item < held_.size() ? held_[item] : nullptr; }
    const Setting* setting() const;
    void visit_parts(FunctionRef<void(const Part&)> visit) const;

    Array<RegionState> regions;

private:
    Status queue_next(Parcel& parcel);
    void visit_item(std::uint32_t item, FunctionRef<void(const Part&)> visit) const;
    void visit_far_view(FunctionRef<void(const Part&)> visit) const;

    const Depot& depot_;
    Array<const Parcel*> held_; ///< For each item, once it is all in.
    Array<std::uint32_t> scratch_;
    Transfers transfers_{scratch_};
    std::uint32_t begun_ = no_ordinal;
};

} // namespace drft::load_detail
