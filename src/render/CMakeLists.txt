drft_module(render)
