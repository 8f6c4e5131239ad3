drft_test(set USES collide)
