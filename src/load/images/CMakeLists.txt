drft_module(load_images RUNTIME WITH_RTTI standard_decoder.cpp)
