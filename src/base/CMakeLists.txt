drft_module(base RUNTIME)
