drft_program(example_car LINKS drft::physics)
add_test(NAME example.car COMMAND example_car)
set_tests_properties(example.car PROPERTIES PASS_REGULAR_EXPRESSION "[89]. km/h in gear 2, on 4 wheels")
