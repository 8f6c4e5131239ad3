#pragma once

#include <drft/load/http.hpp>

#include "base/internal/steady_clock.hpp"
#include "load/http/curl.hpp"

namespace drft::load_detail {

bool starts_in_any_case(std::string_view text, std::string_view start);

/// Why an exchange ended before its answer did.
struct Failure {
    Error error;
    bool is_transient;
};

/// The connections to one URL.
class Client {
public:
    explicit Client(const HttpOptions& chosen) : options(chosen), url(chosen.allocator) {}
    Client(const Client&) = delete;
    ~Client();

    /// Moves every open exchange on, as far as it can without waiting.
    void perform();
    /// False, at once, if no exchange is open.
    bool wait(double seconds);

    HttpOptions options;
    Array<char> url;

private:
    friend class Exchange;

    Curl curl_;
    CURLM* multi_ = nullptr;
    std::size_t open_count_ = 0;
    std::uint64_t received_ = 0;
};

/// One request and its answer at a time. It must not move, nor outlive its client.
class Exchange {
public:
    explicit Exchange(Client& client) : client_(client) {}
    Exchange(const Exchange&) = delete;

    struct RequestHeaders {
        const char* range = nullptr;
        const char* header = nullptr;
        bool may_compress = false;
    };
    Status begin(const RequestHeaders& headers);
    bool is_open() const { return easy_ != nullptr; }
    /// Whether an open one has been answered, has failed or has stalled.
    bool has_ended();
    /// Closes it, and says what went wrong if anything did.
    std::optional<Failure> end();

protected:
    ~Exchange() { end(); }

    /// The body's next bytes, and no bytes once at its end. A failure ends the exchange.
    virtual std::optional<Failure> receive(Bytes bytes) = 0;

    Client& client() const { return client_; }
    long status() const;
    std::string_view header(const char* name) const;
    /// The ETag or date. It is empty for an encoded answer, whose ranges would count other bytes than ours.
    std::string_view version() const;
    /// Where a partial answer starts; the largest number if it does not say.
    std::uint64_t range_start() const;
    /// Refuses an answer that is not the file, with the code `missing`.
    std::optional<Failure> check_status(ErrorCode missing) const;
    static Failure wrong_part() { return {Error(ErrorCode::io, "the server sent the wrong part of the file"), true}; }

private:
    friend class Client;
    void conclude(CURLcode code);

    Client& client_;
    CURL* easy_ = nullptr;
    curl_slist* headers_ = nullptr;
    char detail_[CURL_ERROR_SIZE] = {};
    double last_activity_ = 0;
    bool concluded_ = false;
    std::optional<Failure> failure_;
};

} // namespace drft::load_detail
