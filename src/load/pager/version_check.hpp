#pragma once

#include "load/sources/file_index.hpp"

namespace drft::load_detail {

/// Tells a damaged file from a replaced one, so that two versions are never mixed. After a failure it fetches the
/// file's identity again, from xSUM; with no xSUM it takes the source's word.
class VersionCheck {
public:
    /// Both must outlive it.
    VersionCheck(const FileIndex& index, RangeFetcher& fetcher) : index_(index), fetcher_(fetcher) {}
    VersionCheck(const VersionCheck&) = delete;

    /// After a failure. With `awaited`, `is_pending` holds until a check that began after it has ended.
    void suspect(bool awaited);
    /// Takes in an answer and asks for the next. True if the file has been replaced.
    bool finds_replacement();
    bool is_pending() const { return awaited_checks_ != 0; }

private:
    const FileIndex& index_;
    RangeFetcher& fetcher_;
    Status fetched_;
    Fetch fetch_ = {&fetched_};
    std::byte identity_[format_detail::FileIdentity::size] = {};
    bool fetching_ = false, suspects_ = false;
    unsigned awaited_checks_ = 0;
};

} // namespace drft::load_detail
