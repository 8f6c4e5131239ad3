drft_test(load USES load)
drft_add_subfolders()
