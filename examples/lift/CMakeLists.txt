drft_program(example_lift LINKS drft::world)
add_test(NAME example.lift COMMAND example_lift ${PROJECT_SOURCE_DIR}/tests/fixtures/xBOD-xSHP-xWAY-1.drft)
set_tests_properties(example.lift PROPERTIES PASS_REGULAR_EXPRESSION "the crate is 2.75 m up, on .deck.")
