drft_module(world RUNTIME USES load physics)
