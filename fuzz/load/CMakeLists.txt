drft_fuzzer(loader LINKS drft::load SEEDS ${PROJECT_SOURCE_DIR}/tests/fixtures conformance/cases)
drft_fuzzer(pager LINKS drft::world SEEDS ${PROJECT_SOURCE_DIR}/tests/fixtures OPTIONS -max_len=262144 -runs=1000)
