drft_program(example_ragdoll LINKS drft::world)
add_test(NAME example.ragdoll COMMAND example_ragdoll ${PROJECT_SOURCE_DIR}/tests/fixtures/xANM-xMOR-xPLC-1.drft)
set_tests_properties(example.ragdoll PROPERTIES PASS_REGULAR_EXPRESSION "bones lie still after [0-9][.]")
