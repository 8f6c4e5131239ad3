drft_module(bake)
