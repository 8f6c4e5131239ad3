drft_program(example_crate LINKS drft::format)
add_test(NAME example.crate COMMAND example_crate ${CMAKE_CURRENT_BINARY_DIR}/crate.drft)
set_tests_properties(example.crate PROPERTIES PASS_REGULAR_EXPRESSION "crate: 60 triangles, 1.04 m wide, made of pine")
