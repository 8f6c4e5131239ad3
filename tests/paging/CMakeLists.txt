drft_test(paging USES world)
