add_library(drft_bench_harness STATIC harness/harness.cpp harness/children.cpp)
drft_configure(drft_bench_harness)
target_include_directories(drft_bench_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(drft_bench_harness PUBLIC drft_scenes)

find_package(Bullet REQUIRED)
add_library(bullet_peer INTERFACE)
target_include_directories(bullet_peer SYSTEM INTERFACE ${BULLET_INCLUDE_DIRS})
target_link_libraries(bullet_peer INTERFACE ${BULLET_LIBRARIES})

find_package(Threads REQUIRED)
find_package(Jolt CONFIG QUIET)
if(Jolt_FOUND)
    # Jolt's definitions must be those that it was built with, but its package picks them by our configuration.
    get_target_property(jolt_configurations Jolt::Jolt IMPORTED_CONFIGURATIONS)
    if(jolt_configurations STREQUAL DISTRIBUTION)
        get_target_property(jolt_definitions Jolt::Jolt INTERFACE_COMPILE_DEFINITIONS)
        list(FILTER jolt_definitions EXCLUDE REGEX "JPH_PROFILE_ENABLED|JPH_DEBUG_RENDERER")
        set_target_properties(Jolt::Jolt PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${jolt_definitions}")
    endif()
endif()

find_package(box3d CONFIG QUIET)

# drft_benchmark(<workload> [LINKS <target>...]) makes drft-bench-<workload> from this folder. Its files named
# jolt_*.cpp are built, and DRFT_HAS_JOLT is defined, only where Jolt is installed; likewise for Box3D.
function(drft_benchmark workload)
    cmake_parse_arguments(PARSE_ARGV 1 benchmark "" "" LINKS)
    set(target drft-bench-${workload})
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    file(GLOB jolt_sources jolt_*.cpp)
    file(GLOB box3d_sources box3d_*.cpp)
    list(FILTER sources EXCLUDE REGEX "/(jolt|box3d)_[^/]*$")
    drft_program(${target} SOURCES ${sources} LINKS drft_bench_harness ${benchmark_LINKS})
    if(box3d_FOUND AND box3d_sources)
        target_sources(${target} PRIVATE ${box3d_sources})
        target_link_libraries(${target} PRIVATE box3d::box3d)
        target_compile_definitions(${target} PRIVATE DRFT_HAS_BOX3D)
    endif()
    if(Jolt_FOUND AND jolt_sources)
        # A target of their own, since Jolt's instruction set and definitions must not reach our code.
        add_library(${target}-jolt OBJECT ${jolt_sources} ${PROJECT_SOURCE_DIR}/bench/harness/jolt.cpp)
        drft_configure(${target}-jolt)
        target_compile_options(${target}-jolt PRIVATE -fno-rtti)
        target_link_libraries(${target}-jolt PRIVATE Jolt::Jolt drft_bench_harness)
        # The sanitized build only checks the adapters: Jolt's archive may suit no compiler but its own.
        if(NOT DRFT_SANITIZE)
            target_link_libraries(${target} PRIVATE ${target}-jolt)
            target_compile_definitions(${target} PRIVATE DRFT_HAS_JOLT)
        endif()
    endif()
    set_property(GLOBAL APPEND PROPERTY DRFT_WORKLOADS ${workload})
endfunction()

drft_add_subfolders()

# ./run reads this list.
get_property(workloads GLOBAL PROPERTY DRFT_WORKLOADS)
list(JOIN workloads " " workloads)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/workloads.txt "${workloads}\n")
