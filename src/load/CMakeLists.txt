file(GLOB sources CONFIGURE_DEPENDS *.cpp paging/*.cpp)
drft_module(load RUNTIME USES format SOURCES ${sources})

if(DRFT_TOOLS)
    add_subdirectory(../codecs ${PROJECT_BINARY_DIR}/src/codecs)
    add_subdirectory(http)
    add_subdirectory(images)
endif()
