#pragma once

#include <drft/load/http.hpp>

#include "base/internal/steady_clock.hpp"
#include "load/http/curl.hpp"
#include "load/http/fields.hpp"

namespace drft::load_detail {

/// Why an exchange ended before its answer did.
struct Failure {
    Error error;
    bool is_transient;
};

/// The connections to one URL.
class Client {
public:
    explicit Client(const HttpOptions& chosen) : options(chosen), url(chosen.allocator), moved_to_(chosen.allocator) {}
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

    /// Checks the URL and the options, and opens libcurl, if it has yet to.
    Status open();

    Array<char> moved_to_;  ///< Where permanent redirects have led, if anywhere.
    double not_before_ = 0; ///< On the steady clock, by the latest Retry-After.
    bool decodes_ = true;   ///< Cleared while the file bears a coding that changes nothing and that libcurl refuses.
    Curl curl_;
    CURLM* multi_ = nullptr;
    std::size_t open_count_ = 0;
    std::uint64_t received_ = 0;
};

/// One request and its answer at a time, through any redirects and any wait that the server has asked for. It must
/// not move, nor outlive its client.
class Exchange {
public:
    explicit Exchange(Client& client) : client_(client), url_(client.options.allocator) {}
    Exchange(const Exchange&) = delete;

    struct RequestHeaders {
        std::optional<std::uint64_t> first_byte = {}, last_byte = {};
        const char* if_range = nullptr; ///< It must last as long as the exchange.
        /// The whole file may come compressed, and is given decoded.
        bool may_compress = false;
    };
    Status begin(const RequestHeaders& headers);
    bool is_open() const { return is_open_; }
    /// Moves an open one on to its next hop if that is due. True once it has been answered, has failed or has stalled.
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
    /// Whether the body is compressed, so that its ranges count other bytes than the file's.
    bool is_encoded() const;
    /// The strong ETag or the strong date (RFC 9110, 13.1.5 and 8.8.2.2). Without one, two answers cannot be known to
    /// have the same bytes.
    std::string_view strong_validator() const;
    /// A hash of the ETag, weak or not, and the date. Where it differs the file may have changed.
    std::uint64_t version_signs() const;
    /// Refuses an answer that is not the file, with the code `missing`.
    std::optional<Failure> check_status(ErrorCode missing) const;
    static Failure wrong_part() { return {Error(ErrorCode::io, "the server sent the wrong part of the file"), true}; }

private:
    friend class Client;
    Status send();
    bool add_header(const char* line);
    std::size_t on_body(Bytes bytes);
    void conclude(CURLcode code);
    bool is_redirect() const;
    Status follow_redirect();
    void note_retry_after();
    std::optional<double> date_in(const char* name) const;
    void hang_up();

    Client& client_;
    RequestHeaders request_;
    Array<char> url_; ///< Of this hop.
    std::uint32_t redirects_ = 0;
    bool all_permanent_ = false;    ///< Every redirect so far was.
    std::size_t ignored_bytes_ = 0; ///< Of a redirect's body.
    bool is_open_ = false, decodes_ = false, must_resend_ = false;
    /// Null while an open one waits to be sent.
    CURL* easy_ = nullptr;
    curl_slist* headers_ = nullptr;
    char detail_[CURL_ERROR_SIZE] = {};
    double last_activity_ = 0;
    bool concluded_ = false;
    std::optional<Failure> failure_;
};

} // namespace drft::load_detail
