#include "load/pager/version_check.hpp"

#include <algorithm>

namespace drft::load_detail {

void VersionCheck::suspect(bool awaited) {
    suspects_ = index_.table().has_checksums() && !fetcher_.mapped();
    if (suspects_ && awaited) awaited_checks_ = fetching_ ? 2 : 1;
}

bool VersionCheck::finds_replacement() {
    const format_detail::FileIdentity known = index_.identity();
    if (known.bytes.empty()) return fetcher_.source().changed();
    // Mapped hashes change with the file, if it is written over.
    if (fetcher_.mapped())
        return !std::ranges::equal(known.bytes, fetcher_.mapped()->subspan(known.offset, known.bytes.size()));
    if (fetching_ && fetch_.pending == 0) {
        fetching_ = false;
        awaited_checks_ -= awaited_checks_ != 0 ? 1 : 0;
        if (fetched_ && !std::ranges::equal(identity_, known.bytes)) return true;
    }
    if (fetching_ || !std::exchange(suspects_, false)) return false;
    fetching_ = true;
    fetched_ = {};
    fetch_ = {.status = &fetched_, .may_be_short = true};
    std::ranges::fill(identity_, std::byte{});
    fetcher_.add(fetch_, known.offset, identity_);
    return false;
}

} // namespace drft::load_detail
