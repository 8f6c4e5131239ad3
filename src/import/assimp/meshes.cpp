#include "import/assimp/convert.hpp"
#include "import/scene/motion.hpp"
#include "import/scene/polygon.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace drft::import_detail::helper {
namespace {

class MaterialConverter {
public:
    MaterialConverter(const aiScene& source, Scene& scene) : source_(source), scene_(scene) {}

    SceneMaterial convert(const aiMaterial& source) {
        const auto color = [&](const char* key, unsigned, unsigned, Vec3 absent) {
            aiColor3D value;
            const bool stated = source.Get(key, 0, 0, value) == aiReturn_SUCCESS;
            return stated && is_finite(Vec3{value.r, value.g, value.b}) ? Vec3{value.r, value.g, value.b} : absent;
        };
        const auto number = [&](const char* key, unsigned, unsigned) {
            float value = 0;
            return source.Get(key, 0, 0, value) == aiReturn_SUCCESS && std::isfinite(value) ? std::optional(value)
                                                                                            : std::nullopt;
        };
        SceneMaterial material = {.name = source.GetName().C_Str(), .metallic_stated = true};
        material.base_color_map = map_of(source, {aiTextureType_BASE_COLOR, aiTextureType_DIFFUSE});
        material.normal_map = map_of(source, {aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA});
        material.emissive_map = map_of(source, {aiTextureType_EMISSION_COLOR, aiTextureType_EMISSIVE});
        material.roughness_map = map_of(source, {aiTextureType_DIFFUSE_ROUGHNESS});
        material.metallic_map = map_of(source, {aiTextureType_METALNESS});
        material.occlusion_map = map_of(source, {aiTextureType_AMBIENT_OCCLUSION});
        material.opacity_map = map_of(source, {aiTextureType_OPACITY});
        for (const aiTextureType type :
             {aiTextureType_SPECULAR, aiTextureType_AMBIENT, aiTextureType_HEIGHT, aiTextureType_SHININESS,
              aiTextureType_DISPLACEMENT, aiTextureType_LIGHTMAP, aiTextureType_REFLECTION})
            if (aiString path; source.GetTexture(type, 0, &path) == aiReturn_SUCCESS)
                scene_.notes.push_back({SceneNoteKind::dropped, std::string("the map ") + Quoted(path.C_Str()).c_str() +
                                                                    ": a material has no place for its kind"});

        // In these formats a map takes its value's place. An opacity of 0 is far more often a misreading than meant.
        constexpr Vec3 white = {1, 1, 1};
        const Vec3 base = material.base_color_map.image >= 0
                              ? white
                              : color(AI_MATKEY_BASE_COLOR, color(AI_MATKEY_COLOR_DIFFUSE, white * 0.8F));
        const float opacity = number(AI_MATKEY_OPACITY).value_or(1);
        material.base_color = {base.x, base.y, base.z, opacity > 0 && opacity < 1 ? opacity : 1};
        if (material.base_color.w < 1 || material.opacity_map.image >= 0) material.alpha = SceneAlpha::blend;
        if (material.opacity_map.image == material.base_color_map.image) material.opacity_map = {};
        material.emissive = material.emissive_map.image >= 0 ? white : color(AI_MATKEY_COLOR_EMISSIVE, {});
        const std::optional<float> shininess = number(AI_MATKEY_SHININESS);
        const float roughness =
            number(AI_MATKEY_ROUGHNESS_FACTOR).value_or(shininess ? roughness_of_exponent(*shininess) : 0.5F);
        material.roughness = material.roughness_map.image >= 0 ? 1 : std::clamp(roughness, 0.02F, 1.0F);
        material.metallic = material.metallic_map.image >= 0
                                ? 1
                                : std::clamp(number(AI_MATKEY_METALLIC_FACTOR).value_or(0), 0.0F, 1.0F);
        int two_sided = 0;
        source.Get(AI_MATKEY_TWOSIDED, two_sided);
        material.double_sided = two_sided != 0;
        return material;
    }

private:
    SceneTexture map_of(const aiMaterial& source, std::initializer_list<aiTextureType> types) {
        for (const aiTextureType type : types) {
            aiString path;
            if (source.GetTexture(type, 0, &path) != aiReturn_SUCCESS || path.length == 0) continue;
            SceneTexture map = {.image = image_named(path.C_Str())};
            if (int set = 0; source.Get(AI_MATKEY_UVWSRC(type, 0), set) == aiReturn_SUCCESS && set > 0)
                map.uv_set = static_cast<std::uint32_t>(set);
            const auto wrap = [&](const char* key, unsigned, unsigned) {
                int mode = aiTextureMapMode_Wrap;
                source.Get(key, type, 0, mode);
                return mode == aiTextureMapMode_Wrap     ? SceneWrap::repeat
                       : mode == aiTextureMapMode_Mirror ? SceneWrap::mirror
                                                         : SceneWrap::clamp;
            };
            map.wrap_u = wrap(AI_MATKEY_MAPPINGMODE_U(type, 0));
            map.wrap_v = wrap(AI_MATKEY_MAPPINGMODE_V(type, 0));
            if (source.GetTextureCount(type) > 1)
                scene_.notes.push_back({SceneNoteKind::dropped, "all of a layered texture but its first image"});
            if (aiUVTransform moved; source.Get(AI_MATKEY_UVTRANSFORM(type, 0), moved) == aiReturn_SUCCESS) {
                map.scale = {moved.mScaling.x, moved.mScaling.y};
                map.offset = {moved.mTranslation.x, 1 - moved.mScaling.y - moved.mTranslation.y};
                if (moved.mRotation != 0) scene_.notes.push_back({SceneNoteKind::dropped, "a texture's rotation"});
            }
            return map;
        }
        return {};
    }

    std::int32_t image_named(const std::string& path) {
        const auto [found, is_new] = images_.emplace(path, -1);
        if (!is_new) return found->second;
        SceneImage image = {.name = path};
        if (const aiTexture* embedded = source_.GetEmbeddedTexture(path.c_str());
            embedded != nullptr && embedded->mHeight == 0) {
            image.name = aiScene::GetShortFilename(embedded->mFilename.C_Str());
            image.data = share(std::string(reinterpret_cast<const char*>(embedded->pcData), embedded->mWidth));
            if (image.data.bytes.empty()) image.name = path;
        }
        return found->second = append(scene_.images, std::move(image));
    }

    const aiScene& source_;
    Scene& scene_;
    std::map<std::string, std::int32_t> images_;
};

std::vector<Vec3> to_vectors(const aiVector3D* values, std::size_t count) {
    std::vector<Vec3> vectors(values != nullptr ? count : 0);
    for (std::size_t i = 0; i < vectors.size(); ++i) vectors[i] = to_vector(values[i]);
    return vectors;
}

ScenePrimitive convert_primitive(const aiMesh& mesh, Scene& scene) {
    const std::size_t count = mesh.mNumVertices;
    ScenePrimitive primitive = {.positions = to_vectors(mesh.mVertices, count),
                                .normals = to_vectors(mesh.mNormals, count)};
    primitive.material =
        mesh.mMaterialIndex < scene.materials.size() ? static_cast<std::int32_t>(mesh.mMaterialIndex) : -1;
    for (unsigned set = 0; mesh.HasTextureCoords(set); ++set) {
        std::vector<Vec2>& uvs = primitive.uv_sets.emplace_back();
        for (const aiVector3D& uv : std::span(mesh.mTextureCoords[set], count)) uvs.push_back({uv.x, 1 - uv.y});
    }
    for (const aiColor4D& color : std::span(mesh.mColors[0], mesh.mColors[0] != nullptr ? count : 0))
        primitive.colors.push_back({color.r, color.g, color.b, color.a});
    if (mesh.HasVertexColors(1)) scene.notes.push_back({SceneNoteKind::dropped, "a mesh's further color sets"});

    Triangulator triangulator;
    for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
        if (face.mNumIndices < 3) continue;
        const auto point = [&](std::size_t i) { return to_double(primitive.positions.at(face.mIndices[i])); };
        for (const std::uint32_t corner : triangulator.cut(face.mNumIndices, point))
            primitive.indices.push_back(face.mIndices[corner]);
    }
    return primitive;
}

/// Those of the source's faces that have `corners` corners, which is 1 or 2, on the vertices of its triangles.
void add_thin_faces(const aiMesh& source, unsigned corners, const ScenePrimitive& triangles,
                    std::vector<ScenePrimitive>& list) {
    std::vector<std::uint32_t> indices;
    for (const aiFace& face : std::span(source.mFaces, source.mNumFaces))
        if (face.mNumIndices == corners) indices.insert(indices.end(), face.mIndices, face.mIndices + corners);
    if (!indices.empty()) list.emplace_back(triangles).indices = std::move(indices);
}

std::uint16_t joint_in(SceneSkin& skin, std::uint32_t node, const DMat4& inverse_bind) {
    std::size_t place = 0;
    while (place < skin.joints.size() && (skin.joints[place] != node || skin.inverse_binds[place] != inverse_bind))
        ++place;
    if (place > UINT16_MAX) throw std::runtime_error("a skin has more than 65,536 joints");
    if (place == skin.joints.size()) {
        skin.joints.push_back(node);
        skin.inverse_binds.push_back(inverse_bind);
    }
    return static_cast<std::uint16_t>(place);
}

/// Of the copies of a node, the one that shares the nearest ancestor with `user`. Nodes are in depth-first order.
std::uint32_t nearest_copy(std::span<const std::uint32_t> copies, std::uint32_t user, const Scene& scene) {
    const auto shared_ancestor = [&](std::uint32_t copy) {
        auto a = static_cast<std::int32_t>(copy), b = static_cast<std::int32_t>(user);
        while (a != b) {
            std::int32_t& later = a > b ? a : b;
            later = scene.nodes[static_cast<std::size_t>(later)].parent;
        }
        return a;
    };
    return *std::ranges::max_element(copies, {}, shared_ancestor);
}

/// A vertex that no bone moves stays with the mesh's own node.
void convert_weights(const aiMesh& mesh, const NodeIndex& nodes, std::uint32_t own_node, SceneSkin& skin,
                     ScenePrimitive& primitive, Scene& scene) {
    std::vector<std::vector<Influence>> influences(mesh.mNumVertices);
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
        const auto copies = nodes.all_by_name.find(bone->mName.C_Str());
        if (copies == nodes.all_by_name.end()) {
            scene.notes.push_back({SceneNoteKind::dropped, "the weights of a joint that is not in the scene"});
            continue;
        }
        const std::uint16_t joint =
            joint_in(skin, nearest_copy(copies->second, own_node, scene), to_matrix(bone->mOffsetMatrix));
        for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights))
            if (weight.mWeight > 0) influences.at(weight.mVertexId).push_back({joint, weight.mWeight});
    }
    for (std::vector<Influence>& list : influences)
        if (list.empty()) list.push_back({joint_in(skin, own_node, {}), 1});
    scene.notes.push_back({SceneNoteKind::dropped, too_many_influences, set_influences(primitive, influences)});
}

} // namespace

void convert_materials(const aiScene& source, Scene& scene) {
    MaterialConverter converter(source, scene);
    for (const aiMaterial* material : std::span(source.mMaterials, source.mNumMaterials))
        scene.materials.push_back(converter.convert(*material));
}

void convert_meshes(const aiScene& source, const NodeIndex& nodes, Scene& scene) {
    std::map<std::vector<unsigned>, std::int32_t> shared;
    for (std::uint32_t index = 0; index < nodes.sources.size(); ++index) {
        const aiNode& node = *nodes.sources[index];
        const std::span<const unsigned> submeshes(node.mMeshes, node.mNumMeshes);
        if (submeshes.empty()) continue;
        for (const unsigned submesh : submeshes)
            if (submesh >= source.mNumMeshes) throw std::runtime_error("a node names a mesh that is not there");
        const bool skinned =
            std::ranges::any_of(submeshes, [&](unsigned submesh) { return source.mMeshes[submesh]->HasBones(); });
        const auto [found, is_new] = shared.try_emplace({submeshes.begin(), submeshes.end()}, -1);
        if (is_new || skinned) {
            SceneMesh mesh = {.name = source.mMeshes[submeshes[0]]->mName.C_Str()};
            SceneSkin skin = {.name = mesh.name};
            for (const unsigned submesh : submeshes) {
                mesh.primitives.push_back(convert_primitive(*source.mMeshes[submesh], scene));
                if (skinned)
                    convert_weights(*source.mMeshes[submesh], nodes, index, skin, mesh.primitives.back(), scene);
                add_thin_faces(*source.mMeshes[submesh], 2, mesh.primitives.back(), mesh.lines);
                add_thin_faces(*source.mMeshes[submesh], 1, mesh.primitives.back(), mesh.points);
            }
            if (skinned) scene.nodes[index].skin = append(scene.skins, std::move(skin));
            found->second = append(scene.meshes, std::move(mesh));
        }
        scene.nodes[index].mesh = found->second;
    }
}

} // namespace drft::import_detail::helper
