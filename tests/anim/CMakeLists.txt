drft_test(anim USES anim)
