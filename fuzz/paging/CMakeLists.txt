drft_fuzzer(pager LINKS drft::world SEEDS ${PROJECT_SOURCE_DIR}/tests/paging/samples OPTIONS -max_len=262144 -runs=1000)
