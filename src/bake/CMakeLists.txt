drft_module(bake)
# libavif is opened when it is first needed, so only its header is used here.
find_path(DRFT_AVIF_INCLUDE avif/avif.h REQUIRED)
target_include_directories(drft_bake SYSTEM PRIVATE ${DRFT_AVIF_INCLUDE})
drft_hot_sources(mesh/mesh_data.cpp mesh/quantisation.cpp mesh/vertex_cache.cpp)
