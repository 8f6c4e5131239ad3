drft_benchmark(W LINKS drft::world drft::load_http)
add_dependencies(drft-bench-W drft)
target_compile_definitions(drft-bench-W PRIVATE DRFT_PROGRAM="$<TARGET_FILE:drft>")
