find_package(nlohmann_json REQUIRED)
drft_test(set_vectors USES collide LINKS nlohmann_json::nlohmann_json)
