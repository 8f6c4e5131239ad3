drft_test(load USES world)
drft_add_subfolders()
