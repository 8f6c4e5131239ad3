#pragma once

#include <drft/base/array.hpp>

#include "load/http/curl.hpp"

#include <string_view>

namespace drft::load_detail {

/// A URL's parts, by the parser that the transfer itself uses, so that the two cannot disagree about its host.
class Url {
public:
    Url(const Curl& curl, const char* text);
    Url(const Url&) = delete;
    ~Url();

    /// Appends the URL that a Location means when it comes from `base`, and a zero.
    static Status resolve(const Curl& curl, const char* base, const char* location, Array<char>& out);

    /// Whether what was meant for `home` may go here: to the same scheme, host and port, or from the usual port of http
    /// to that of https.
    bool is_trusted_by(const Url& home) const;
    /// Decoded; null if it has none.
    const char* user() const { return parts_[user_part]; }
    const char* password() const { return parts_[password_part]; }

private:
    enum Part { scheme_part, host_part, port_part, user_part, password_part, part_count };
    std::string_view operator[](Part part) const { return parts_[part] != nullptr ? parts_[part] : ""; }

    const Curl& curl_;
    char* parts_[part_count] = {};
};

} // namespace drft::load_detail
