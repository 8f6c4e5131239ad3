drft_test(format USES format)
drft_add_subfolders()
