file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB helper_sources CONFIGURE_DEPENDS helper/*.cpp)
list(REMOVE_ITEM sources ${helper_sources})
drft_module(import SOURCES ${sources})

# assimp runs in a program of its own, so that its crashes are refusals and nothing else pays for loading it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)
drft_program(drft-assimp SOURCES ${helper_sources} motion.cpp polygon.cpp scene.cpp LINKS drft::base PkgConfig::assimp)
add_dependencies(drft_import drft-assimp)
if(DRFT_SANITIZE)
    target_compile_definitions(drft-assimp PRIVATE DRFT_RESERVES_ADDRESS_SPACE)
endif()
