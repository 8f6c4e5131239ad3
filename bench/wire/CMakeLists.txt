find_package(fmt REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(ZLIB REQUIRED)

drft_benchmark(Z LINKS drft::bake drft::render drft::world drft::image fmt::fmt meshoptimizer::meshoptimizer ZLIB::ZLIB)
file(GLOB demo_scenes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/demo/*.cpp)
list(FILTER demo_scenes EXCLUDE REGEX "/main\\.cpp$")
drft_sources(drft-bench-Z ${demo_scenes})
target_compile_definitions(drft-bench-Z PRIVATE DRFT_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
