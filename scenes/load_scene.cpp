#include "scenes/load_scene.hpp"

#include "scenes/terrain.hpp"

#include <array>
#include <charconv>
#include <initializer_list>

namespace drft::scenes {
namespace {

constexpr std::uint32_t tile_cells = 50;

TerrainTile make_tile(std::uint32_t number) {
    const std::uint32_t first_x = tile_cells * (number % 20), first_z = tile_cells * (number / 20);
    TerrainTile tile;
    for (std::uint32_t j = first_z; j <= first_z + tile_cells; ++j) {
        for (std::uint32_t i = first_x; i <= first_x + tile_cells; ++i) {
            const double x = i + 0.5 * lattice(4, i, j), z = j + 0.5 * lattice(5, i, j), y = terrain_height(x, z);
            const DVec3 slope = {y - terrain_height(x + 1, z), 1, y - terrain_height(x, z + 1)};
            tile.positions.push_back(to_float(DVec3{x, y, z}));
            tile.normals.push_back(to_float(slope / square_root(slope.x * slope.x + 1 + slope.z * slope.z)));
            tile.uvs.push_back({static_cast<float>((x - first_x) / 51), static_cast<float>((z - first_z) / 51)});
        }
    }
    tile.indices = grid_indices(tile_cells);
    return tile;
}

template <class T>
void append_bytes(std::string& out, const std::vector<T>& values) {
    out.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

template <class Number, class... Format>
void append_number(std::string& out, Number number, Format... format) {
    char text[64];
    out.append(text, std::to_chars(text, text + sizeof text, number, format...).ptr);
}

std::string json_numbers(std::span<const float> numbers) {
    std::string text;
    for (const float number : numbers) append_number(text += text.empty() ? '[' : ',', double{number});
    return text + ']';
}

std::string json_vector(Vec3 v) {
    return json_numbers(std::array{v.x, v.y, v.z});
}

std::string gltf_json(std::span<const TerrainTile> tiles) {
    using std::to_string;
    std::string roots, nodes, meshes, views, accessors, materials;
    const auto item = [](std::string& list) -> std::string& { return list.empty() ? list : list += ','; };
    std::size_t offset = 0, view_count = 0, node_count = 0, material_count = 0;
    const auto accessor = [&](std::size_t count, std::size_t width, const std::string& fields) {
        item(views) += R"({"buffer":0,"byteOffset":)" + to_string(offset) + R"(,"byteLength":)" +
                       to_string(4 * count * width) + '}';
        item(accessors) += R"({"bufferView":)" + to_string(view_count) + R"(,"count":)" + to_string(count) + fields;
        offset += 4 * count * width;
        return to_string(view_count++);
    };
    for (std::size_t m = 0; m < tiles.size(); ++m) {
        const TerrainTile& tile = tiles[m];
        Aabb box;
        for (const Vec3 position : tile.positions) box = merge(box, position);
        for (std::size_t copy = 0; copy < std::max<std::size_t>(tile.placements.size(), 1); ++copy) {
            item(roots) += to_string(node_count++);
            item(nodes) += R"({"mesh":)" + to_string(m);
            if (!tile.placements.empty()) nodes += R"(,"matrix":)" + json_numbers(tile.placements[copy].m);
            nodes += '}';
        }
        item(meshes) += R"({"primitives":[{"attributes":{"POSITION":)";
        meshes += accessor(tile.positions.size(), 3,
                           R"(,"componentType":5126,"type":"VEC3","min":)" + json_vector(box.min) + R"(,"max":)" +
                               json_vector(box.max) + '}');
        meshes += R"(,"NORMAL":)" + accessor(tile.normals.size(), 3, R"(,"componentType":5126,"type":"VEC3"})");
        if (!tile.uvs.empty())
            meshes += R"(,"TEXCOORD_0":)" + accessor(tile.uvs.size(), 2, R"(,"componentType":5126,"type":"VEC2"})");
        meshes += R"(},"indices":)" + accessor(tile.indices.size(), 1, R"(,"componentType":5125,"type":"SCALAR"})");
        if (const std::optional<Vec3> color = tile.color) {
            meshes += R"(,"material":)" + to_string(material_count++);
            item(materials) += R"({"pbrMetallicRoughness":{"metallicFactor":0,"baseColorFactor":)" +
                               json_numbers(std::array{color->x, color->y, color->z, 1.0F}) + "}}";
        }
        meshes += "}]}";
    }
    return R"({"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[)" + roots + R"(]}],"nodes":[)" + nodes +
           R"(],"meshes":[)" + meshes + R"(],"accessors":[)" + accessors + R"(],"bufferViews":[)" + views +
           (materials.empty() ? "" : R"(],"materials":[)" + materials) + R"(],"buffers":[{"byteLength":)" +
           to_string(offset) + "}]}";
}

void append_obj_line(std::string& out, const char* keyword, std::initializer_list<float> numbers) {
    out += keyword;
    for (const float number : numbers) append_number(out += ' ', double{number}, std::chars_format::fixed, 6);
    out += '\n';
}

} // namespace

std::vector<TerrainTile> load_scene(std::uint32_t tile_count) {
    std::vector<TerrainTile> tiles;
    tiles.reserve(tile_count);
    for (std::uint32_t number = 0; number < tile_count; ++number) tiles.push_back(make_tile(number));
    return tiles;
}

std::string tile_buffer(std::span<const TerrainTile> tiles) {
    std::string buffer;
    for (const TerrainTile& tile : tiles) {
        append_bytes(buffer, tile.positions);
        append_bytes(buffer, tile.normals);
        append_bytes(buffer, tile.uvs);
        append_bytes(buffer, tile.indices);
    }
    return buffer;
}

std::string tiles_as_glb(std::span<const TerrainTile> tiles) {
    std::string json = gltf_json(tiles);
    json.resize((json.size() + 3) / 4 * 4, ' ');
    const std::string buffer = tile_buffer(tiles);
    const auto json_size = static_cast<std::uint32_t>(json.size());
    const auto buffer_size = static_cast<std::uint32_t>(buffer.size());

    std::string file = "glTF";
    append_bytes<std::uint32_t>(file, {2, 28 + json_size + buffer_size, json_size});
    file.append("JSON").append(json);
    append_bytes<std::uint32_t>(file, {buffer_size});
    file.append("BIN\0", 4).append(buffer);
    return file;
}

std::string tiles_as_obj(std::span<const TerrainTile> tiles) {
    std::string file;
    std::size_t first_vertex = 1;
    for (std::size_t m = 0; m < tiles.size(); ++m) {
        const TerrainTile& tile = tiles[m];
        file += "o m" + std::to_string(m) + '\n';
        for (const Vec3 p : tile.positions) append_obj_line(file, "v", {p.x, p.y, p.z});
        for (const Vec2 uv : tile.uvs) append_obj_line(file, "vt", {uv.x, uv.y});
        for (const Vec3 n : tile.normals) append_obj_line(file, "vn", {n.x, n.y, n.z});
        for (std::size_t i = 0; i < tile.indices.size(); ++i) {
            if (i % 3 == 0) file += 'f';
            for (const char separator : {' ', '/', '/'})
                append_number(file += separator, first_vertex + tile.indices[i]);
            if (i % 3 == 2) file += '\n';
        }
        first_vertex += tile.positions.size();
    }
    return file;
}

} // namespace drft::scenes
