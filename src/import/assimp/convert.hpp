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

struct NodeIndex {
    std::vector<const aiNode*> sources;           ///< For each of our nodes.
    std::map<std::string, std::uint32_t> by_name; ///< The first that has it.
    std::map<std::string, std::vector<std::uint32_t>> all_by_name;
};

void convert_materials(const aiScene& source, Scene& scene);
/// Gives each node its mesh and skin.
void convert_meshes(const aiScene& source, const NodeIndex& nodes, Scene& scene);
void convert_clips(const aiScene& source, const NodeIndex& nodes, Scene& scene);

} // namespace drft::import_detail::helper
