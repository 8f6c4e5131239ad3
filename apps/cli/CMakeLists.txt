find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

drft_app(drft LINKS drft::bake drft::render drft::world drft::load_http CLI11::CLI11 fmt::fmt)
add_executable(drft::cli ALIAS drft)
target_include_directories(drft PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# Parsing a command line is not worth the minute that optimising CLI11 takes.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON
                                                COMPILE_DEFINITIONS DRFT_VERSION="${PROJECT_VERSION}")
