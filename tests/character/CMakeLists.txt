drft_test(character USES physics)
