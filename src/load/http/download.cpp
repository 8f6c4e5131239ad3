#include "load/http/download.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>

namespace drft::load_detail {
namespace {

/// An attempt that brings this much has earned a new set of retries.
constexpr std::uint64_t real_progress_bytes = 64 << 10;

Failure changed_meanwhile() {
    return {Error(ErrorCode::io, "the file changed on the server during the download"), false};
}

} // namespace

Status Download::begin_attempt() {
    checked_ = false;
    part_.reset();
    resumes_ = received_ != 0 && validator_[0] != '\0';
    return begin(resumes_ ? RequestHeaders{.first_byte = received_, .if_range = validator_}
                          : RequestHeaders{.may_compress = true});
}

std::optional<Failure> Download::check_response() {
    checked_ = true;
    if (status() == 206 || (resumes_ && (status() == 416 || (status() == 200 && is_encoded())))) {
        // A date need not be repeated in a part, and If-Range has vouched for it.
        const std::string_view tag = header("ETag"), date = header("Last-Modified");
        const bool is_same =
            validator_[0] == '"' ? tag == validator_ : tag.empty() && (date.empty() || date == validator_);
        part_ = parse_content_range(header("Content-Range"));
        if (resumes_ && status() == 206 && is_same && !is_encoded() && part_ && part_->first <= received_ &&
            part_->last >= received_) {
            position_ = part_->first;
            return {};
        }
        validator_[0] = '\0';
        return wrong_part();
    }
    if (auto refusal = check_status(received_ == 0 ? ErrorCode::not_found : ErrorCode::io)) return refusal;

    // The whole file, perhaps a newer one: what we have must turn out to be its start.
    position_ = 0;
    skipped_hash_ = {};
    file_size_ = parse_digits(header("Content-Length"));
    const std::string_view tag = strong_validator();
    validator_[0] = '\0';
    if (received_ == 0 && tag.size() < sizeof validator_) validator_[tag.copy(validator_, tag.size())] = '\0';
    return {};
}

std::optional<Failure> Download::receive(Bytes bytes) {
    if (!checked_)
        if (auto refusal = check_response()) return refusal;
    if (part_ && bytes.size() > part_->last + 1 - position_) return wrong_part();
    if (position_ < received_) {
        const Bytes old = bytes.first(std::min<std::uint64_t>(bytes.size(), received_ - position_));
        skipped_hash_.add(old);
        position_ += old.size();
        bytes = bytes.subspan(old.size());
        if (!part_ && position_ == received_ && skipped_hash_.value() != received_hash_.value())
            return changed_meanwhile();
    }
    if (!buffer_.append(bytes)) return Failure{out_of_memory("a download"), false};
    received_hash_.add(bytes);
    position_ += bytes.size();
    received_ += bytes.size();
    return {};
}

Status Download::poll() {
    if (!is_open()) {
        if (steady_seconds() < retry_at_) return {};
        DRFT_TRY(begin_attempt());
    }
    client().perform();
    if (!has_ended()) return {};
    std::optional<Failure> failure = end();
    if (!failure && part_ && position_ != part_->last + 1) failure = wrong_part();
    if (!failure && position_ < received_) failure = changed_meanwhile();
    // A server may send less than it was asked for (15.3.7). The next poll asks for the rest.
    if (!failure && part_ && position_ != part_->file_size.value_or(file_size_.value_or(UINT64_MAX))) return {};
    if (!failure) {
        outcome_.emplace();
        return {};
    }
    if (received_ - received_at_reset_ >= real_progress_bytes) {
        received_at_reset_ = received_;
        failures_ = 0;
    }
    const HttpOptions& options = client().options;
    if (!failure->is_transient || failures_ == options.retries) return failure->error;
    retry_at_ = steady_seconds() + std::ldexp(options.retry_seconds, static_cast<int>(std::min(failures_++, 6U)));
    return {};
}

Result<Arrival> Download::read(std::size_t most) {
    if (handed_over_ == buffer_.size()) {
        buffer_.clear();
        handed_over_ = 0;
        if (!outcome_)
            if (const Status polled = poll(); !polled) outcome_ = polled;
        if (buffer_.empty() && outcome_) {
            DRFT_TRY(*outcome_);
            return Arrival{.ended = true};
        }
    }
    const Bytes left = Bytes(buffer_).subspan(handed_over_);
    const Bytes bytes = left.first(std::min(most, left.size()));
    handed_over_ += bytes.size();
    return Arrival{bytes};
}

} // namespace drft::load_detail
