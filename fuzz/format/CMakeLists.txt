foreach(reader whole_file stream)
    drft_fuzzer(${reader}_reader LINKS drft::format
                SEEDS ${PROJECT_SOURCE_DIR}/tests/fixtures conformance/cases conformance/released conformance/refused)
    target_sources(fuzz_${reader}_reader PRIVATE ${PROJECT_SOURCE_DIR}/tests/format/exercise.cpp)
endforeach()
