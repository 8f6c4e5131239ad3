find_package(embree 3 REQUIRED)
drft_benchmark(R LINKS drft::collide embree bullet_peer)
