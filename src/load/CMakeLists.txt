if(DRFT_TOOLS)
    add_subdirectory(../codecs ${PROJECT_BINARY_DIR}/src/codecs)
endif()
