drft_test(geometry USES bake)
