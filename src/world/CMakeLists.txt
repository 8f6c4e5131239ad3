drft_module(world RUNTIME)
