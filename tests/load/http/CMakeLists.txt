drft_test(load_http USES load_http RUNS drft)
