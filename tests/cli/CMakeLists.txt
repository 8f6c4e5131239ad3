drft_test(cli USES base RUNS drft)
