if(TARGET drft::import)
    find_package(ZLIB REQUIRED)
    drft_fuzzer(source_formats LINKS drft::import ZLIB::ZLIB
                SEEDS ${PROJECT_SOURCE_DIR}/tests/import/samples models/stl models/ply models/splat)
    target_sources(fuzz_source_formats PRIVATE ${PROJECT_SOURCE_DIR}/tests/import/measure.cpp
                                               ${PROJECT_SOURCE_DIR}/tests/import/packing.cpp)
    target_include_directories(fuzz_source_formats PRIVATE ${PROJECT_SOURCE_DIR}/tests/import)

    drft_fuzzer(fbx LINKS drft::import SEEDS ${PROJECT_SOURCE_DIR}/tests/import/samples cases/fbx OPTIONS -max_len=32768)
    target_sources(fuzz_fbx PRIVATE ${PROJECT_SOURCE_DIR}/tests/import/measure.cpp)
    target_include_directories(fuzz_fbx PRIVATE ${PROJECT_SOURCE_DIR}/tests/import)
endif()
