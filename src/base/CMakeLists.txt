find_package(Threads REQUIRED)
drft_module(base RUNTIME)
target_link_libraries(drft_base PRIVATE Threads::Threads)
