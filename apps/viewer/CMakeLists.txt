find_package(glfw3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)
drft_app(drft-view LINKS drft::render drft::load_http drft::load_images drft::bake drft::world drft::physics
                         drft::image glfw PkgConfig::imgui ${CMAKE_DL_LIBS})
target_compile_definitions(drft-view PRIVATE GLFW_INCLUDE_NONE)
