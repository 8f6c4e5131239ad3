find_package(meshoptimizer REQUIRED)
find_path(DRFT_RECAST_INCLUDE Recast.h PATH_SUFFIXES recastnavigation REQUIRED)
find_library(DRFT_RECAST_LIBRARY Recast REQUIRED)

drft_module(bake USES format import collide)
target_link_libraries(drft_bake PRIVATE drft::codecs meshoptimizer::meshoptimizer ${DRFT_RECAST_LIBRARY})
target_include_directories(drft_bake SYSTEM PRIVATE ${DRFT_RECAST_INCLUDE})
