drft_module(bake)
drft_hot_sources(mesh/mesh_data.cpp mesh/quantisation.cpp mesh/vertex_cache.cpp)
