find_package(CURL REQUIRED)
drft_module(load_http RUNTIME USES load)
target_include_directories(drft_load_http SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_link_libraries(drft_load_http PRIVATE ${CMAKE_DL_LIBS})
