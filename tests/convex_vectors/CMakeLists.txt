if(NOT DRFT_PORTABLE_TESTS_ONLY)
    find_package(nlohmann_json REQUIRED)
    drft_test(convex_vectors USES collide LINKS nlohmann_json::nlohmann_json)
endif()
