file(GLOB sources CONFIGURE_DEPENDS *.cpp paging/*.cpp)
drft_module(load RUNTIME SOURCES ${sources} WITH_RTTI source.cpp)
