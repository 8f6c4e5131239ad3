#include "load/pager/version_check.hpp"

#include <algorithm>

namespace drft::load_detail {

void VersionCheck::start() {
    if (index_.checksums()) std::ranges::copy(index_.checksums()->identity(), identity_);
}

void VersionCheck::suspect(bool awaited) {
    suspects_ = index_.checksums() && !fetcher_.mapped();
    if (suspects_ && awaited) awaited_checks_ = fetching_ ? 2 : 1;
}

bool VersionCheck::finds_replacement() {
    if (!index_.checksums()) return fetcher_.source().changed();
    const auto differs = [&] { return !std::ranges::equal(identity_, index_.checksums()->identity()); };
    // Mapped hashes change with the file, if it is written over.
    if (fetcher_.mapped()) return differs();
    if (fetching_ && fetch_.pending == 0) {
        fetching_ = false;
        awaited_checks_ -= awaited_checks_ != 0 ? 1 : 0;
        if (fetched_ && differs()) return true;
    }
    if (fetching_ || !std::exchange(suspects_, false)) return false;
    fetching_ = true;
    fetched_ = {};
    fetch_ = {.status = &fetched_, .may_be_short = true};
    std::ranges::fill(identity_, std::byte{});
    fetcher_.add(fetch_, index_.table().find(format_detail::Checksums::code)->offset, identity_);
    return false;
}

} // namespace drft::load_detail
