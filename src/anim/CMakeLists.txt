drft_module(anim RUNTIME)
