find_package(CURL REQUIRED)
drft_module(load_http RUNTIME WITH_RTTI http.cpp)
target_include_directories(drft_load_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
