drft_module(format RUNTIME)
