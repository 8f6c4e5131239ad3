// Builds a crate, writes it to a container with a chunk of the program's own, and opens it in place.

#include <drft/format/mesh_builder.hpp>
#include <drft/format/reader.hpp>
#include <drft/format/writer.hpp>

#include <cstdio>

namespace {

int report(const drft::Error& error) {
    std::fprintf(stderr, "%s\n", error.message());
    return 1;
}

} // namespace

int main(int argument_count, char** arguments) {
    const char* const path = argument_count > 1 ? arguments[1] : "crate.drft";

    drft::MeshBuilder builder;
    builder.set_grain(0.6F).add_box({0, 0.5F, 0}, {0.5F, 0.5F, 0.5F}, {.color = {0.55F, 0.36F, 0.16F}});
    for (const float x : {-0.46F, 0.46F})
        for (const float z : {-0.46F, 0.46F})
            builder.add_box({x, 0.51F, z}, {0.06F, 0.51F, 0.06F}, {.color = {0.3F, 0.18F, 0.07F}});
    const drft::Result<drft::OwnedMesh> crate = builder.build({.planar_uvs = true});
    if (!crate) return report(crate.error());

    const drft::AssetMesh meshes[] = {{.arrays = crate->mesh}};
    const drft::Bytes wood[] = {std::as_bytes(std::span(std::string_view("pine")))};
    const drft::ExtensionChunk extensions[] = {{.code = "wood", .parts = wood}};
    const auto written =
        drft::write_asset({.head = {.name = "crate"}, .meshes = meshes, .extensions = extensions}, path);
    if (!written) return report(written.error());

    // Every rule has been checked, and the arrays point into the file's bytes.
    const drft::Result<drft::AssetFile> file = drft::AssetFile::open(path);
    if (!file) return report(file.error());
    const drft::Asset& asset = file->asset();
    const drft::Bytes note = file->file().find("wood").value_or(drft::Bytes());
    std::printf("%.*s: %zu triangles, %.2f m wide, made of %.*s\n", static_cast<int>(asset.head.name.size()),
                asset.head.name.data(), asset.meshes[0].arrays.indices.size() / 3, double{extent(asset.head.bounds).x},
                static_cast<int>(note.size()), reinterpret_cast<const char*>(note.data()));
}
