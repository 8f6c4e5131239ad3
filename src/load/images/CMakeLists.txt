drft_module(load_images RUNTIME USES load)
target_link_libraries(drft_load_images PRIVATE drft::codecs)
