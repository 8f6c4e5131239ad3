drft_test(format USES format)
