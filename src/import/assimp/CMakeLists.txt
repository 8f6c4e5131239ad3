# assimp runs in a program of its own, so that its crashes are refusals and nothing else pays for loading it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)
drft_glob_sources(sources)
drft_program(drft-assimp SOURCES ${sources} ../scene/motion.cpp ../scene/polygon.cpp ../scene/scene.cpp
             LINKS drft::base PkgConfig::assimp)
drft_limit_optimisation(drft-assimp -O2)
target_compile_options(drft-assimp PRIVATE -fPIC)
drft_precompile(drft-assimp tools OPTIONS -fPIC HEADERS ${drft_tool_headers})
if(DRFT_SANITIZE)
    target_compile_definitions(drft-assimp PRIVATE DRFT_RESERVES_ADDRESS_SPACE)
endif()
