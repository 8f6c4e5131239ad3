find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
drft_program(drft SOURCES ${sources} LINKS drft::base CLI11::CLI11 fmt::fmt)
add_executable(drft::cli ALIAS drft)
target_include_directories(drft PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# Parsing a command line is not worth the minute that optimising CLI11 takes.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS DRFT_VERSION="${PROJECT_VERSION}")

# drft_commands([LINKS <target>...]) adds this folder's commands to the command line.
function(drft_commands)
    cmake_parse_arguments(PARSE_ARGV 0 commands "" "" LINKS)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_library(drft_${name}_commands OBJECT ${sources})
    drft_configure(drft_${name}_commands)
    target_include_directories(drft_${name}_commands PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
    target_link_libraries(drft_${name}_commands PRIVATE drft::base fmt::fmt ${commands_LINKS})
    target_link_libraries(drft PRIVATE drft_${name}_commands)
endfunction()

drft_add_subfolders()
