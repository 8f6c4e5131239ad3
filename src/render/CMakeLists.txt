find_package(PkgConfig REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET GLOBAL epoxy)
drft_module(render USES load)
target_link_libraries(drft_render PRIVATE drft::codecs drft::load_images PkgConfig::epoxy)
