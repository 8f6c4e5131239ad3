#include "load/http/ranges.hpp"

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace drft::load_detail {
namespace {

Error as_failure(const Failure& failure) {
    // Only a final answer means that there is no such file.
    return failure.is_transient ? Error(ErrorCode::io, "%s", failure.error.message()) : failure.error;
}

Error no_spool() {
    return {ErrorCode::io, "the server ignores Range, and a temporary file for the whole download cannot be written"};
}

} // namespace

class Ranges::Request final : public Exchange {
public:
    Request(Ranges& owner, std::uint32_t its_tag, std::uint64_t offset, std::uint64_t size)
        : Exchange(owner.client_), tag(its_tag), next(offset), left(size), owner_(owner) {}

    void pass_on(Bytes bytes) {
        next += bytes.size();
        left -= bytes.size();
        if (!bytes.empty()) owner_.receiver_->on_bytes(tag, bytes);
    }

    const std::uint32_t tag;
    std::uint64_t next, left;

private:
    std::optional<Failure> check_response() {
        if (auto refusal = check_status(ErrorCode::not_found)) return refusal;
        if (status() != 206) owner_.ignores_ranges_ = true;
        if (status() != 206 || range_start() != next) return wrong_part();
        if (!header("Content-Encoding").empty())
            return Failure{Error(ErrorCode::unsupported, "the server compresses ranges; serve the file as it is"),
                           false};
        const std::string_view range = header("Content-Range");
        owner_.note_version(version(), range.substr(range.find('/') + 1));
        return {};
    }

    std::optional<Failure> receive(Bytes bytes) override {
        if (!std::exchange(checked_, true)) {
            past_the_end_ = status() == 416;
            if (auto refusal = past_the_end_ ? std::nullopt : check_response()) return refusal;
        }
        if (past_the_end_) return {};
        if (bytes.size() > left) return wrong_part();
        pass_on(bytes);
        return {};
    }

    Ranges& owner_;
    bool checked_ = false, past_the_end_ = false;
};

/// The whole file, on its way to a temporary one.
class Ranges::Spool final : public Exchange {
public:
    explicit Spool(Ranges& owner) : Exchange(owner.client_), file(std::tmpfile()), owner_(owner) {}
    ~Spool() {
        if (file != nullptr) std::fclose(file);
    }

    std::FILE* const file;
    std::uint64_t size = 0;
    std::optional<Status> outcome;

private:
    std::optional<Failure> receive(Bytes bytes) override {
        if (size == 0) {
            if (auto refusal = check_status(ErrorCode::not_found)) return refusal;
            owner_.note_version(version(), header("Content-Length"));
        }
        if (bytes.empty()) return {};
        if (size + bytes.size() > UINT32_MAX)
            return Failure{Error(ErrorCode::limit_exceeded, "it is over 4 GiB, so it is not a .drft file"), false};
        if (std::fseek(file, 0, SEEK_END) != 0 || std::fwrite(bytes.data(), bytes.size(), 1, file) != 1)
            return Failure{no_spool(), false};
        size += bytes.size();
        return {};
    }

    Ranges& owner_;
};

void Ranges::note_version(std::string_view version, std::string_view length) {
    Fnv1a version_hash;
    for (const std::string_view text : {version, length}) version_hash.add(std::as_bytes(std::span(text)));
    changed_ |=
        std::exchange(version_hash_, version_hash.value()).value_or(version_hash.value()) != version_hash.value();
}

Status Ranges::request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) {
    auto request = Owned<Request>::make(client_.options.allocator, *this, tag, offset, size);
    if (!request || !requests_.reserve_more(1)) return out_of_memory("a request");
    char range[48];
    std::snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
    if (!ignores_ranges_) DRFT_TRY(request->begin({.range = range}));
    requests_.push_back_reserved(std::move(request));
    return {};
}

void Ranges::cancel(std::uint32_t tag) {
    const auto gone = std::ranges::remove(requests_, tag, [](const Owned<Request>& request) { return request->tag; });
    requests_.truncate(requests_.size() - gone.size());
}

/// Nothing while it has more to wait for.
std::optional<Status> Ranges::serve_from_spool(Request& request) {
    request.end();
    if (!spool_) {
        spool_ = Owned<Spool>::make(client_.options.allocator, *this);
        if (!spool_) return out_of_memory("a download");
        if (const Status begun = spool_->file != nullptr ? spool_->begin({.may_compress = true}) : no_spool(); !begun)
            spool_->outcome = begun;
    }
    while (request.left != 0 && request.next < spool_->size) {
        std::byte block[32 << 10];
        const std::size_t count = std::min({std::uint64_t{sizeof block}, request.left, spool_->size - request.next});
        if (std::fseek(spool_->file, static_cast<long>(request.next), SEEK_SET) != 0 ||
            std::fread(block, count, 1, spool_->file) != 1)
            return no_spool();
        request.pass_on({block, count});
    }
    return request.left == 0 ? Status() : spool_->outcome;
}

void Ranges::poll(RangeReceiver& receiver) {
    receiver_ = &receiver;
    client_.perform();
    if (spool_ && spool_->is_open() && spool_->has_ended()) {
        const std::optional<Failure> failure = spool_->end();
        spool_->outcome = failure ? as_failure(*failure) : Status();
    }
    for (std::size_t i = 0; i < requests_.size();) {
        Request& request = *requests_[i];
        std::optional<Status> outcome;
        if (ignores_ranges_) {
            outcome = serve_from_spool(request);
        } else if (request.has_ended()) {
            const std::optional<Failure> failure = request.end();
            outcome = failure ? as_failure(*failure) : Status();
        }
        if (!outcome) {
            ++i;
            continue;
        }
        receiver.on_end(request.tag, *outcome);
        cancel(request.tag);
    }
    // The next request starts it again.
    if (spool_ && spool_->outcome && !*spool_->outcome) spool_ = {};
}

} // namespace drft::load_detail
