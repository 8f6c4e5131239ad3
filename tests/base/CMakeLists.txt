drft_test(base USES base)
