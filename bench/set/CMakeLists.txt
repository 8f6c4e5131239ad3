drft_benchmark(S LINKS drft::collide bullet_peer)
