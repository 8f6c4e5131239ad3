#pragma once

#include <drft/base/result.hpp>

#include <curl/curl.h>

#define DRFT_CURL_FUNCTIONS(EACH)                                                                                      \
    EACH(global_init)                                                                                                  \
    EACH(easy_init)                                                                                                    \
    EACH(easy_setopt)                                                                                                  \
    EACH(easy_getinfo)                                                                                                 \
    EACH(easy_header)                                                                                                  \
    EACH(easy_strerror)                                                                                                \
    EACH(easy_cleanup)                                                                                                 \
    EACH(multi_init)                                                                                                   \
    EACH(multi_add_handle)                                                                                             \
    EACH(multi_remove_handle)                                                                                          \
    EACH(multi_perform)                                                                                                \
    EACH(multi_poll)                                                                                                   \
    EACH(multi_info_read)                                                                                              \
    EACH(multi_cleanup)                                                                                                \
    EACH(url)                                                                                                          \
    EACH(url_set)                                                                                                      \
    EACH(url_get)                                                                                                      \
    EACH(url_cleanup)                                                                                                  \
    EACH(free)                                                                                                         \
    EACH(getdate)                                                                                                      \
    EACH(slist_append)                                                                                                 \
    EACH(slist_free_all)

namespace drft::load_detail {

/// libcurl, opened on demand: linking it would load some thirty libraries each time that a program starts.
struct Curl {
    /// The library stays loaded, and may be opened again from any thread.
    Status open();

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name being declared
#define DRFT_DECLARE(name) decltype(&curl_##name) name = nullptr;
    DRFT_CURL_FUNCTIONS(DRFT_DECLARE)
#undef DRFT_DECLARE
};

} // namespace drft::load_detail
