drft_benchmark(G LINKS drft::physics)
