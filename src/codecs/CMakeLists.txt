find_package(PkgConfig REQUIRED)
pkg_check_modules(picture_libraries REQUIRED IMPORTED_TARGET GLOBAL spng libturbojpeg libwebp)
drft_module(codecs RUNTIME USES base)
target_link_libraries(drft_codecs PRIVATE PkgConfig::picture_libraries)
