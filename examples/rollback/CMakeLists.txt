drft_program(example_rollback LINKS drft::physics)
add_test(NAME example.rollback COMMAND example_rollback)
