drft_module(import)
drft_hot_sources(obj/block.cpp obj/obj.cpp scene/check.cpp)
# These folders are small, and would each spend longer on their headers than on themselves, so they share a unit.
file(GLOB small_folders CONFIGURE_DEPENDS collada/*.cpp dxf/*.cpp io/*.cpp scene/*.cpp stl/*.cpp three_mf/*.cpp)
set_source_files_properties(${small_folders} PROPERTIES UNITY_GROUP src_import)

add_subdirectory(assimp)
add_dependencies(drft_import drft-assimp)
