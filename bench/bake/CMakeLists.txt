find_package(meshoptimizer REQUIRED)
find_library(tinygltf_library tinygltf REQUIRED)

drft_benchmark(B LINKS drft::format meshoptimizer::meshoptimizer ${tinygltf_library})
add_dependencies(drft-bench-B drft)
target_compile_definitions(drft-bench-B PRIVATE DRFT_PROGRAM="$<TARGET_FILE:drft>")
