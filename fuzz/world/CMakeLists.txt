drft_fuzzer(level LINKS drft::world drft::bake OPTIONS -max_len=48 -runs=1000)
target_compile_definitions(fuzz_level PRIVATE DRFT_LEVEL="${PROJECT_SOURCE_DIR}/tests/fixtures/xBOD-xSHP-xWAY-1.drft")

drft_fuzzer(compressed_file LINKS drft::world SEEDS ${PROJECT_SOURCE_DIR}/tests/fixtures OPTIONS -runs=1000)
target_sources(fuzz_compressed_file PRIVATE ${PROJECT_SOURCE_DIR}/tests/format/exercise.cpp)
