drft_benchmark(P LINKS drft::physics bullet_peer)
