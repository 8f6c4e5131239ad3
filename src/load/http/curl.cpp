#include "load/http/curl.hpp"

#include <dlfcn.h>

namespace drft::load_detail {

Status Curl::open() {
    void* library = nullptr;
    for (const char* file : {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"})
        if (library == nullptr) library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return Error(ErrorCode::unsupported, "fetching needs libcurl, which is not installed");
#define DRFT_FIND(name)                                                                                                \
    (name) = reinterpret_cast<decltype(name)>(dlsym(library, "curl_" #name));                                          \
    if ((name) == nullptr) return Error(ErrorCode::unsupported, "fetching needs libcurl 7.85 or later");
    DRFT_CURL_FUNCTIONS(DRFT_FIND)
#undef DRFT_FIND
    if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return Error(ErrorCode::io, "libcurl could not start");
    return {};
}

} // namespace drft::load_detail
