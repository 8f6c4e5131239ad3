drft_module(load RUNTIME WITH_RTTI source.cpp)
