# A project of a user's, which check.sh copies out of the checkout with the sources that it names.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(DRFT_URL)
    include(FetchContent)
    FetchContent_Declare(drft GIT_REPOSITORY ${DRFT_URL} GIT_TAG ${DRFT_COMMIT})
    FetchContent_MakeAvailable(drft)
else()
    find_package(drft 0.1 REQUIRED COMPONENTS world OPTIONAL_COMPONENTS bake render load_http)
endif()

add_executable(world world.cpp)
target_link_libraries(world PRIVATE drft::world)
if(TARGET drft::bake)
    add_executable(tools tools.cpp)
    target_link_libraries(tools PRIVATE drft::bake drft::render drft::load_http)
endif()
