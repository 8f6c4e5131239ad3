drft_module(base RUNTIME WITH_RTTI allocator.cpp file.cpp tasks.cpp thread_pool.cpp)
