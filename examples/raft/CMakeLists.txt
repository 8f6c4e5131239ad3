drft_program(example_raft LINKS drft::physics)
add_test(NAME example.raft COMMAND example_raft)
set_tests_properties(example.raft PROPERTIES PASS_REGULAR_EXPRESSION "it draws 0.20 m, and drifts at 1.5 m/s")
