# Programs that use the manual's names and flags as a user's would. An edit that one needs to keep working is a break,
# and goes in CHANGELOG.md with its upgrade step.
if(DRFT_PORTABLE_TESTS_ONLY)
    return()
endif()

set(world_file ${PROJECT_SOURCE_DIR}/tests/fixtures/world-1.drft)

function(drft_pin name argument)
    drft_program(api_${name} SOURCES ${name}.cpp LINKS ${ARGN})
    target_compile_options(api_${name} PRIVATE -O0)
    add_test(NAME api.${name} COMMAND api_${name} ${argument})
endfunction()

drft_pin(base ${CMAKE_CURRENT_BINARY_DIR} drft::base)
drft_pin(format ${CMAKE_CURRENT_BINARY_DIR} drft::format)
drft_pin(collide "" drft::collide)
drft_pin(physics "" drft::physics)
drft_pin(peers "" drft::physics)
drft_pin(load ${world_file} drft::load)
drft_pin(world ${world_file} drft::world)
if(DRFT_TOOLS)
    drft_pin(tools ${CMAKE_CURRENT_BINARY_DIR} drft::bake drft::render drft::load_http)
    add_test(NAME api.command_line COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command_line.sh $<TARGET_FILE:drft>)
endif()
