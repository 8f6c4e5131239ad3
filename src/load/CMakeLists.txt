drft_module(load RUNTIME WITH_RTTI sources/source.cpp sources/file_source.cpp)
