find_package(simdjson REQUIRED)
find_package(draco REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

drft_module(import USES base)
target_link_libraries(drft_import PRIVATE simdjson::simdjson draco::draco_static meshoptimizer::meshoptimizer
                                          pugixml::pugixml ZLIB::ZLIB PkgConfig::lz4 PkgConfig::libzip)
