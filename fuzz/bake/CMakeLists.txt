drft_fuzzer(gltf LINKS drft::bake SEEDS models/gltf OPTIONS -dict=${CMAKE_CURRENT_SOURCE_DIR}/gltf.dict)
drft_fuzzer(export LINKS drft::bake SEEDS conformance)
drft_fuzzer(image LINKS drft::bake drft::image)
