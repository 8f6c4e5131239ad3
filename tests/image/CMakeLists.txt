drft_test(image USES image)
