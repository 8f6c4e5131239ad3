#include "load/http/ranges.hpp"

#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"

#include <algorithm>
#include <cstdio>

namespace drft::load_detail {
namespace {

/// A reply that was cut after bringing this much is resumed without counting as a retry.
constexpr std::uint64_t worthwhile_bytes = 1 << 10;

Failure changed_within_range() {
    return {Error(ErrorCode::io, "the file changed on the server between two parts of a range"), false};
}

Error as_failure(const Failure& failure) {
    // Only a final answer means that there is no such file.
    return failure.is_transient ? Error(ErrorCode::io, "%s", failure.error.message()) : failure.error;
}

Error no_spool() {
    return {ErrorCode::io, "the server ignores Range, and a temporary file for the whole download cannot be written"};
}

} // namespace

/// One range, over as many replies as it takes.
class Ranges::Request final : public Exchange {
public:
    Request(Ranges& owner, std::uint32_t its_tag, std::uint64_t offset, std::uint64_t size)
        : Exchange(owner.client_), tag(its_tag), next(offset), left(size), owner_(owner) {}

    /// Asks for all that is left.
    Status ask() {
        checked_ = false;
        asked_from_ = next;
        return begin({.first_byte = next, .last_byte = next + left - 1});
    }

    /// Nothing while it has more to wait for.
    std::optional<Status> advance() {
        if (!has_ended()) return {};
        std::optional<Failure> failure = end();
        if (left == 0 || (!failure && past_the_end_) || (file_size_ && next >= *file_size_)) return Status();
        // A server may send less than it was asked for (15.3.7), but not less than it says.
        if (!failure && position_ != part_end_) failure = wrong_part();
        const std::uint64_t brought = next - asked_from_;
        if (failure && (!failure->is_transient || brought == 0 ||
                        (brought < worthwhile_bytes && meagre_replies_++ == client().options.retries)))
            return as_failure(*failure);
        const Status asked = ask();
        return asked ? std::nullopt : std::optional(asked);
    }

    void pass_on(Bytes bytes) {
        next += bytes.size();
        left -= bytes.size();
        if (!bytes.empty()) owner_.receiver_->on_bytes(tag, bytes);
    }
    /// Whether any reply has been taken for a part of it.
    bool has_begun() const { return version_.has_value(); }

    const std::uint32_t tag;
    std::uint64_t next, left;

private:
    std::optional<Failure> check_response() {
        if (auto refusal = check_status(ErrorCode::not_found)) return refusal;
        // The ranges of a file that is stored compressed are of no use, so it is fetched whole.
        if (status() != 206 || is_encoded()) {
            owner_.ignores_ranges_ = true;
            return wrong_part();
        }
        const std::optional<ContentRange> part = parse_content_range(header("Content-Range"));
        if (!part || part->first > next || part->last < next) return wrong_part();
        const std::uint64_t version = owner_.note_version(version_signs(), part->file_size);
        if (version_.value_or(version) != version) return changed_within_range();
        version_ = version;
        position_ = part->first;
        part_end_ = part->last + 1;
        file_size_ = part->file_size;
        return {};
    }

    std::optional<Failure> receive(Bytes bytes) override {
        if (!std::exchange(checked_, true)) {
            past_the_end_ = status() == 416;
            // An earlier reply said that there was more.
            if (past_the_end_ && file_size_) return changed_within_range();
            if (auto refusal = past_the_end_ ? std::nullopt : check_response()) return refusal;
        }
        if (past_the_end_) return {};
        if (bytes.size() > part_end_ - position_) return wrong_part();
        // A cache may answer in whole blocks, with bytes before and after those that were asked for.
        const std::uint64_t start = std::exchange(position_, position_ + bytes.size());
        if (left == 0 && !bytes.empty()) return wrong_part();
        if (position_ > next && left != 0) pass_on(bytes.subspan(next - start, std::min(position_ - next, left)));
        return {};
    }

    Ranges& owner_;
    std::optional<std::uint64_t> version_, file_size_; ///< As its first reply had them.
    std::uint32_t meagre_replies_ = 0;
    // Of the present reply. Places are in the file.
    std::uint64_t asked_from_ = 0, position_ = 0, part_end_ = 0;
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
            owner_.note_version(version_signs(), parse_digits(header("Content-Length")));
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

std::uint64_t Ranges::note_version(std::uint64_t signs, std::optional<std::uint64_t> file_size) {
    const std::uint64_t version = mix_bits(signs + file_size.value_or(0));
    changed_ |= std::exchange(version_hash_, version).value_or(version) != version;
    return version;
}

Status Ranges::request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size) {
    auto request = Owned<Request>::make(client_.options.allocator, *this, tag, offset, size);
    if (!request || !requests_.reserve_more(1)) return out_of_memory("a request");
    if (!ignores_ranges_) DRFT_TRY(request->ask());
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
    // Nothing shows that the whole file is the one that the range began in.
    if (request.has_begun() && request.left != 0) return Error(ErrorCode::io, "the server stopped honouring Range");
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
        const std::optional<Status> outcome = ignores_ranges_ ? serve_from_spool(request) : request.advance();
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
