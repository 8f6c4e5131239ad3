#pragma once

#include "import/internal/reader.hpp"

#include <assimp/scene.h>

#include <map>
#include <string>
#include <vector>

// From assimp's scene to ours. This code runs in drft-assimp alone, where a crash is only a refusal.

namespace drft::import_detail::helper {

inline Vec3 to_vector(const aiVector3D& v) {
    return {v.x, v.y, v.z};
}
DMat4 to_matrix(const aiMatrix4x4& matrix);

/// assimp spreads an FBX node's pivots over a chain of nodes. They are one node here.
struct NodeChains {
    std::vector<std::vector<const aiNode*>> links; ///< For each of our nodes, from the top.
    std::map<std::string, std::uint32_t> by_name;
};

/// assimp 5.2 loses a blend shape that has no normals, as Maya's have not. This gives each a copy of its positions in
/// their place, which is never used. Only binary files are changed.
void give_shapes_normals(std::string& fbx);

void convert_materials(const aiScene& source, Scene& scene);
/// Gives each node its mesh and skin.
void convert_meshes(const aiScene& source, const NodeChains& chains, Scene& scene);
void convert_clips(const aiScene& source, const NodeChains& chains, Scene& scene);

} // namespace drft::import_detail::helper
