if(TARGET drft)
    find_package(nlohmann_json REQUIRED)
    drft_test(format_commands USES base LINKS nlohmann_json::nlohmann_json RUNS drft)
endif()
