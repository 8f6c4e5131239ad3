# Seeded data that the tests, the benchmarks and the fuzzers share.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(drft_scenes STATIC ${sources})
drft_configure(drft_scenes)
target_include_directories(drft_scenes PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(drft_scenes PUBLIC drft::base)
