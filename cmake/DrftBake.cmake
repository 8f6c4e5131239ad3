# drft_bake(<target> [ALL] MODELS <file>... [OUTPUT_DIRECTORY <folder>] [THREADS <count>] [FLAGS <flag>...])
#
# Adds a target that bakes each model to <folder>/<its name>.drft, and again whenever a file that it read, a flag or
# the baker changes. The folder is the current binary one by default. Each bake takes one thread by default, since the
# build system runs several. The target's DRFT_FILES property lists the results. Relative paths, in the flags too,
# start from the current source folder.
#
# A function keeps the policies under which it was defined, and under older ones Ninja misreads the depfile.
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)
function(drft_bake target)
    cmake_parse_arguments(PARSE_ARGV 1 bake ALL "OUTPUT_DIRECTORY;THREADS" "MODELS;FLAGS")
    if(NOT bake_MODELS OR bake_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "drft_bake(${target}) takes [ALL] MODELS <file>... [OUTPUT_DIRECTORY] [THREADS] [FLAGS]")
    endif()
    if(TARGET drft::cli)
        set(baker drft::cli)
    else()
        # The libraries may have been fetched without the tools, or built for another machine.
        find_program(DRFT_PROGRAM drft REQUIRED)
        set(baker ${DRFT_PROGRAM})
    endif()
    if(NOT bake_THREADS)
        set(bake_THREADS 1)
    endif()
    cmake_path(APPEND folder "${CMAKE_CURRENT_BINARY_DIR}" "${bake_OUTPUT_DIRECTORY}")

    set(outputs "")
    foreach(model IN LISTS bake_MODELS)
        cmake_path(ABSOLUTE_PATH model NORMALIZE)
        string(REGEX REPLACE "/$" "" model "${model}")
        cmake_path(GET model STEM LAST_ONLY name)
        cmake_path(APPEND output "${folder}" "${name}.drft")
        if(output IN_LIST outputs)
            message(FATAL_ERROR "drft_bake(${target}): two models would both become ${output}")
        endif()
        list(APPEND outputs "${output}")
        set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-${name}.d")
        add_custom_command(
            OUTPUT "${output}"
            COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
            COMMAND ${baker} bake "${model}" -o "${output}" --depfile "${depfile}" --threads ${bake_THREADS} ${bake_FLAGS}
            DEPENDS "${model}" ${baker}
            DEPFILE "${depfile}"
            WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
            COMMENT "Baking ${name}.drft"
            VERBATIM)
    endforeach()
    if(bake_ALL)
        set(all ALL)
    else()
        set(all "")
    endif()
    add_custom_target(${target} ${all} DEPENDS ${outputs})
    set_target_properties(${target} PROPERTIES DRFT_FILES "${outputs}")
endfunction()
cmake_policy(POP)
