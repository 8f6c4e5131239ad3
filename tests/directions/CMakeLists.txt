drft_program(every_direction LINKS drft::format)
# It needs an optimised build, and takes too long to repeat in the portable ones.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DRFT_PORTABLE_TESTS_ONLY AND NOT CMAKE_CXX_FLAGS MATCHES coverage)
    target_compile_options(every_direction PRIVATE -fno-trapping-math)
    add_test(NAME format.every_direction COMMAND every_direction)
endif()
