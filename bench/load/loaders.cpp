#include "loaders.hpp"

#include <drft/format/reader.hpp>

#include "format/internal/attributes.hpp"
#include "format/mesh/array_kernels.hpp"
#include "harness/harness.hpp"

#include <assimp/cimport.h>
#include <tiny_gltf.h>
#ifdef DRFT_HAS_CGLTF
#include <cgltf.h>
#endif

#include <numeric>

namespace drft::bench {
namespace {

template <class T>
std::uint32_t sum_of(std::span<T> values) {
    const auto words = format_detail::view_as<std::uint32_t>(values);
    return std::accumulate(words.begin(), words.end(), 0U);
}

/// The least that a safe loader can do: it knows where the GLB's indices lie, and only checks their range.
std::uint32_t load_floor(Bytes glb, bool touch) {
    constexpr std::size_t vertices = 2601, indices = 15000, vertex_bytes = 32 * vertices;
    const Bytes buffer = glb.subspan(28 + format_detail::view_as<std::uint32_t>(glb)[3]);
    for (std::size_t at = 0; at < buffer.size(); at += vertex_bytes + 4 * indices)
        if (format_detail::array_kernels().largest_index(&buffer[at + vertex_bytes], indices) >= vertices)
            fail("an index is out of range");
    return touch ? sum_of(buffer) : 0;
}

#ifdef DRFT_HAS_CGLTF
/// The arrays stay in the mapping. Validating checks the range of each index, as our reader does. Nothing is freed.
std::uint32_t load_cgltf(Bytes glb, bool validate, bool touch) {
    const cgltf_options options = {};
    cgltf_data* data = nullptr;
    if (cgltf_parse(&options, glb.data(), glb.size(), &data) != cgltf_result_success ||
        cgltf_load_buffers(&options, data, nullptr) != cgltf_result_success ||
        (validate && cgltf_validate(data) != cgltf_result_success))
        fail("cgltf refused the GLB");
    return touch ? sum_of(Bytes(static_cast<const std::byte*>(data->buffers[0].data), data->buffers[0].size)) : 0;
}
#endif

} // namespace

std::uint32_t sum_of_arrays(const Mesh& mesh) {
    return sum_of(mesh.positions) + sum_of(mesh.normals) + sum_of(mesh.uvs) + sum_of(mesh.indices);
}

Load timed_load(const std::string& loader, const std::string& path, bool touch) {
    // These outlive the timing, which leaves teardown out.
    std::optional<AssetFile> verified;
    std::optional<LazyFile> lazy;
    MappedFile mapping;
    tinygltf::Model model;
    std::uint32_t sum = 0;
    const double seconds = wall_seconds([&] {
        if (loader == "read" || loader == "mapped") {
            verified = must(loader == "read" ? AssetFile::open(path.c_str())
                                             : AssetFile::open(must(MappedFile::open(path.c_str()))));
            for (const AssetMesh& mesh : touch ? verified->asset().meshes : std::span<const AssetMesh>())
                sum += sum_of_arrays(mesh.arrays);
        } else if (loader == "lazy") {
            lazy = must(LazyFile::open(path.c_str()));
        } else if (loader == "floor") {
            mapping = must(MappedFile::open(path.c_str()));
            sum = load_floor(mapping.bytes(), touch);
#ifdef DRFT_HAS_CGLTF
        } else if (loader.starts_with("cgltf")) {
            mapping = must(MappedFile::open(path.c_str()));
            sum = load_cgltf(mapping.bytes(), loader == "cgltf", touch);
#endif
        } else if (loader == "tinygltf") {
            std::string error, warning;
            if (!tinygltf::TinyGLTF().LoadBinaryFromFile(&model, &error, &warning, path)) fail(error);
            if (touch) sum = sum_of(std::span(model.buffers[0].data));
        } else if (aiImportFile(path.c_str(), 0) == nullptr) {
            fail(aiGetErrorString());
        }
    });
    return {1000 * seconds, sum};
}

} // namespace drft::bench
