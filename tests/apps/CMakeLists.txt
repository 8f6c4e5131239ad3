drft_add_subfolders()
