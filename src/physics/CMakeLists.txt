drft_module(physics RUNTIME)
