drft_test(render USES render load_images RUNS drft)
