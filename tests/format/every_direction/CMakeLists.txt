if(DRFT_PORTABLE_TESTS_ONLY)
    return()
endif()
drft_program(every_direction LINKS drft::format)
# It is plain arithmetic and takes long, so only the release build runs it.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DRFT_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES coverage)
    target_compile_options(every_direction PRIVATE -fno-trapping-math)
    add_test(NAME format.every_direction COMMAND every_direction)
endif()
