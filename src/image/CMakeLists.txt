drft_module(image RUNTIME)
