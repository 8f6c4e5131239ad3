drft_benchmark(B)
add_dependencies(drft-bench-B drft)
target_compile_definitions(drft-bench-B PRIVATE DRFT_PROGRAM="$<TARGET_FILE:drft>")
