drft_test(physics USES physics)
