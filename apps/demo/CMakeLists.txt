find_package(fmt REQUIRED)
drft_app(drft-demo LINKS drft::bake drft::render drft::world drft::image fmt::fmt)
