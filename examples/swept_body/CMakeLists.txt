drft_program(example_swept_body LINKS drft::collide)
add_test(NAME example.swept_body COMMAND example_swept_body)
set_tests_properties(example.swept_body PROPERTIES
    PASS_REGULAR_EXPRESSION "stopped at x = 100059.649, 0.901 m up, with 2 regions and 6 colliders held")
