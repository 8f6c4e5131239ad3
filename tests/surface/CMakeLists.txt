drft_test(surface USES collide)
