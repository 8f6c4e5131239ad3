drft_test(load USES load)
