drft_test(bake USES bake codecs RUNS drft)
