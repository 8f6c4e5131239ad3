drft_test(convex USES collide)
