find_package(meshoptimizer REQUIRED)

drft_module(bake USES format import collide)
target_link_libraries(drft_bake PRIVATE drft::codecs meshoptimizer::meshoptimizer)
