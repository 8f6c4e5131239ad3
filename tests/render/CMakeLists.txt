drft_test(render USES render codecs load_images RUNS drft)
