drft_fuzzer(saved_world LINKS drft::physics OPTIONS -max_len=32 -runs=2000)
