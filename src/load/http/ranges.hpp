#pragma once

#include "load/http/exchange.hpp"

namespace drft::load_detail {

/// Requests for parts of a file, several at once. A reply that is cut or short is followed by a request for the
/// rest, and one that brings nothing fails.
class Ranges {
public:
    explicit Ranges(Client& client) : client_(client), requests_(client.options.allocator) {}

    Status request(std::uint32_t tag, std::uint64_t offset, std::uint64_t size);
    void cancel(std::uint32_t tag);
    void poll(RangeReceiver& receiver);
    /// Stops any download of the whole file that no request is waiting for.
    void drop_spool() {
        if (requests_.empty()) spool_ = {};
    }
    bool changed() const { return changed_; }

private:
    class Request;
    class Spool;

    /// Returns a hash of the two.
    std::uint64_t note_version(std::uint64_t signs, std::optional<std::uint64_t> file_size);
    std::optional<Status> serve_from_spool(Request& request);

    Client& client_;
    Array<Owned<Request>> requests_;
    Owned<Spool> spool_;
    RangeReceiver* receiver_ = nullptr; ///< During `poll`.
    std::optional<std::uint64_t> version_hash_;
    bool changed_ = false, ignores_ranges_ = false;
};

} // namespace drft::load_detail
