drft_module(collide RUNTIME)
