find_package(simdjson REQUIRED)
find_package(draco REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(unpackers REQUIRED IMPORTED_TARGET libzip liblz4 libzstd)
pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB helper_sources CONFIGURE_DEPENDS helper/*.cpp)
list(REMOVE_ITEM sources ${helper_sources})
drft_module(import USES base SOURCES ${sources})
target_link_libraries(drft_import PRIVATE drft::codecs simdjson::simdjson draco::draco_static meshoptimizer::meshoptimizer
                                          pugixml::pugixml ZLIB::ZLIB PkgConfig::unpackers)

# assimp runs in a program of its own, so that its crashes are refusals and nothing else pays for loading it.
drft_program(drft-assimp SOURCES ${helper_sources} motion.cpp polygon.cpp scene.cpp LINKS drft::base PkgConfig::assimp)
add_dependencies(drft_import drft-assimp)
if(DRFT_SANITIZE)
    target_compile_definitions(drft-assimp PRIVATE DRFT_RESERVES_ADDRESS_SPACE)
endif()
