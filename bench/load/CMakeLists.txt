find_package(assimp REQUIRED)
find_package(meshoptimizer REQUIRED)
find_library(tinygltf_library tinygltf REQUIRED)

drft_benchmark(L LINKS drft::format assimp::assimp meshoptimizer::meshoptimizer ${tinygltf_library})
