#include "load/paging/fetcher.hpp"

#include <algorithm>
#include <cinttypes>

namespace drft::load_detail {
namespace {

/// Fetching a gap this long costs less than another request.
constexpr std::uint64_t widest_gap = 32 << 10;
/// A request grows to no more than this, so that cancelling a part of it wastes little.
constexpr std::uint64_t longest_request = 2 << 20;

template <class T, class Predicate>
void remove_where(Array<T>& items, Predicate goes) {
    items.truncate(items.size() - std::ranges::remove_if(items, goes).size());
}

} // namespace

Fetcher::~Fetcher() {
    for (const Request& request : requests_)
        if (request.sent) source_.cancel(request.tag);
}

std::size_t Fetcher::request_for(std::uint64_t offset, std::uint64_t size) const {
    const auto takes = [&](const Request& request) {
        return !request.sent && offset <= request.end + widest_gap && request.next <= offset + size + widest_gap &&
               std::max(request.end, offset + size) - std::min(request.next, offset) <= longest_request;
    };
    return static_cast<std::size_t>(std::ranges::find_if(requests_, takes) - requests_.begin());
}

void Fetcher::want(Delivery& delivery, std::uint64_t offset, std::span<std::byte> into) {
    if (into.empty()) return;
    const std::size_t place = request_for(offset, into.size());
    if ((place == requests_.size() &&
         !requests_.push_back({next_tag_++, offset, offset, Array<Want>(requests_.allocator())})) ||
        !requests_[place].wants.push_back({&delivery, offset, into})) {
        delivery.status = out_of_memory("a request");
        return;
    }
    Request& request = requests_[place];
    request.next = std::min(request.next, offset);
    request.end = std::max(request.end, offset + into.size());
    ++delivery.pending;
}

void Fetcher::remove(Request& request) {
    std::swap(request, requests_.back());
    requests_.pop_back();
}

void Fetcher::cancel(Delivery& delivery) {
    delivery.pending = 0;
    for (std::size_t i = requests_.size(); i-- > 0;) {
        Request& request = requests_[i];
        const std::size_t before = request.wants.size();
        remove_where(request.wants, [&](const Want& want) { return want.delivery == &delivery; });
        if (!request.wants.empty() || before == 0) continue;
        if (request.sent) source_.cancel(request.tag);
        remove(request);
    }
}

void Fetcher::send() {
    for (std::size_t i = 0; i < requests_.size();) {
        Request& request = requests_[i];
        Status status;
        if (!std::exchange(request.sent, true)) {
            ++sent_requests;
            status = request.wants.empty() ? out_of_memory("a request")
                                           : source_.request(request.tag, request.next, request.end - request.next);
        }
        if (status)
            ++i;
        else
            on_end(request.tag, status);
    }
}

void Fetcher::on_bytes(std::uint32_t tag, Bytes bytes) {
    Request* request = std::ranges::find(requests_, tag, &Request::tag);
    if (request == requests_.end()) return;
    const std::uint64_t start = std::exchange(request->next, request->next + bytes.size());
    fetched_bytes += bytes.size();
    for (const Want& want : request->wants) {
        const std::uint64_t from = std::max(start, want.offset), to = std::min(request->next, want.end());
        if (from >= to) continue;
        std::memcpy(&want.into[from - want.offset], &bytes[from - start], to - from);
        want.delivery->received += to - from;
        if (to == want.end()) --want.delivery->pending;
    }
    remove_where(request->wants, [&](const Want& want) { return want.end() <= request->next; });
}

void Fetcher::on_end(std::uint32_t tag, const Status& outcome) {
    Request* request = std::ranges::find(requests_, tag, &Request::tag);
    if (request == requests_.end()) return;
    for (const Want& want : request->wants) {
        Delivery& delivery = *want.delivery;
        --delivery.pending;
        if (delivery.status && !outcome) delivery.status = outcome;
        if (delivery.status && !delivery.may_be_short)
            delivery.status = Error(ErrorCode::malformed, "the file ends before byte %" PRIu64, want.end());
    }
    remove(*request);
}

} // namespace drft::load_detail
