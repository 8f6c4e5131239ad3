drft_test(world USES world RUNS drft)
if(TARGET test_world)
    add_dependencies(test_world example_cast_ray)
endif()
