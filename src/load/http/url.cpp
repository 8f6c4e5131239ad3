#include "load/http/url.hpp"

#include "load/http/fields.hpp"

namespace drft::load_detail {

Url::Url(const Curl& curl, const char* text) : curl_(curl) {
    CURLU* const parsed = curl.url();
    if (parsed != nullptr && curl.url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK) {
        curl.url_get(parsed, CURLUPART_SCHEME, &parts_[scheme_part], 0);
        curl.url_get(parsed, CURLUPART_HOST, &parts_[host_part], 0);
        curl.url_get(parsed, CURLUPART_PORT, &parts_[port_part], CURLU_DEFAULT_PORT);
        curl.url_get(parsed, CURLUPART_USER, &parts_[user_part], CURLU_URLDECODE);
        curl.url_get(parsed, CURLUPART_PASSWORD, &parts_[password_part], CURLU_URLDECODE);
    }
    curl.url_cleanup(parsed);
}

Url::~Url() {
    for (char* part : parts_) curl_.free(part);
}

Status Url::resolve(const Curl& curl, const char* base, const char* location, Array<char>& out) {
    // Some servers leave spaces in it unescaped.
    constexpr unsigned leniently = CURLU_NON_SUPPORT_SCHEME | CURLU_ALLOW_SPACE;
    CURLU* const parsed = curl.url();
    char* text = nullptr;
    if (parsed != nullptr && curl.url_set(parsed, CURLUPART_URL, base, 0) == CURLUE_OK &&
        curl.url_set(parsed, CURLUPART_URL, location, leniently) == CURLUE_OK)
        curl.url_get(parsed, CURLUPART_URL, &text, 0);
    const bool is_valid = text != nullptr;
    bool has_memory = true;
    for (const char letter : std::string_view(is_valid ? text : ""))
        has_memory = has_memory && (letter == ' ' ? out.append(std::string_view("%20")) : out.push_back(letter));
    curl.free(text);
    curl.url_cleanup(parsed);
    if (!is_valid) return Error(ErrorCode::io, "a redirect leads to no valid URL");
    return has_memory && out.push_back('\0') ? Status() : out_of_memory("a URL");
}

bool Url::is_trusted_by(const Url& home) const {
    const Url& own = *this;
    if (own[host_part].empty() || own[port_part].empty() || !equal_in_any_case(own[host_part], home[host_part]))
        return false;
    if (own[scheme_part] == home[scheme_part]) return own[port_part] == home[port_part];
    return home[scheme_part] == "http" && home[port_part] == "80" && own[scheme_part] == "https" &&
           own[port_part] == "443";
}

} // namespace drft::load_detail
