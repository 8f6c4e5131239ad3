drft_module(load_images RUNTIME)
