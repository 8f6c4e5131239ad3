drft_program(example_flag LINKS drft::physics)
add_test(NAME example.flag COMMAND example_flag)
set_tests_properties(example.flag PROPERTIES PASS_REGULAR_EXPRESSION "its tip is 1.[0-5] m downwind")
