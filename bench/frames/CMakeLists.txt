drft_benchmark(F LINKS drft::render drft::load_images drft::image drft::bake)
