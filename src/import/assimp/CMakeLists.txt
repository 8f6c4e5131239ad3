# assimp runs in a program of its own, so that its crashes are refusals and nothing else pays for loading it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)
drft_glob_sources(sources)
drft_tool(drft-assimp -O2 SOURCES ${sources} ../scene/motion.cpp ../scene/polygon.cpp ../scene/scene.cpp
          LINKS drft::base PkgConfig::assimp)
if(DRFT_SANITIZE)
    target_compile_definitions(drft-assimp PRIVATE DRFT_RESERVES_ADDRESS_SPACE)
endif()
