drft_fuzzer(stored_mesh LINKS drft::collide OPTIONS -max_len=64)
