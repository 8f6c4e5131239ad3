#pragma once

#include "import/internal/reader.hpp"
#include "measure.hpp"
#include "packing.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

namespace drft::test {

/// From a copy of exactly that size, so that a sanitizer sees any read past its end.
inline Result<Scene> import_bytes(std::string_view name, std::string_view contents, const ImportOptions& options = {}) {
    return import_scene(name, import_detail::share(std::vector<char>(contents.begin(), contents.end())), options);
}

inline std::string sample(const std::string& name) {
    return read_file(source_path("tests/import/samples/" + name));
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    return text;
}

inline constexpr const char* one_triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

inline std::string house_zip(const std::string& obj, const std::string& mtl) {
    return zip_of({{"house.obj", obj}, {"house.mtl", mtl}, {"brick wall.png", "albedo"}, {"brick_n.png", "normals"}});
}

inline std::string binary_wedge(const std::string& header, std::uint16_t spare = 0) {
    return (header + std::string(80, ' ')).substr(0, 80) +
           raw(2, Vec3{}, Vec3{}, Vec3{1.5F, 0, 0}, Vec3{0, 2.5F, 0}, spare) +
           raw(Vec3{}, Vec3{}, Vec3{0, 0, -0.5F}, Vec3{1.5F, 0, 0}, spare);
}

inline std::string binary_quad(bool big_endian) {
    const std::string text = sample("quad.ply");
    std::string file = replaced(text.substr(0, text.find("end_header") + 11), "ascii",
                                big_endian ? "binary_big_endian" : "binary_little_endian");
    const auto put = [&](auto... values) {
        for (std::string bytes : {raw(values)...})
            file += big_endian ? std::string(bytes.rbegin(), bytes.rend()) : bytes;
    };
    put(0.0F, 0.0F, 0.0F, '\xFF', '\0', '\0', 1.5F, 0.0F, 0.0F, '\0', '\xFF', '\0');
    put(1.5F, 2.0F, 0.0F, '\0', '\0', '\xFF', 0.0F, 2.0F, 0.0F, '\xBC', '\xBC', '\xBC', '\4', 0, 1, 2, 3);
    return file;
}

inline std::string notes_of(const Scene& scene) {
    std::string text;
    for (const SceneNote& note : scene.notes) text += note.text + '\n';
    return text;
}

inline testing::AssertionResult has_bounds(const Scene& scene, const DAabb& wanted, double tolerance = 1e-6) {
    const DAabb found = measure(scene).bounds;
    if (max_component(max(abs(found.min - wanted.min), abs(found.max - wanted.max))) <= tolerance)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the bounds are " << found.min.x << ' ' << found.min.y << ' ' << found.min.z
                                       << " to " << found.max.x << ' ' << found.max.y << ' ' << found.max.z;
}

/// Every shorter copy is read or refused with a sentence. Gives how many were read.
inline std::size_t sweep_truncations(std::string_view name, std::string_view contents, std::size_t step = 1) {
    EXPECT_TRUE(import_bytes(name, contents)) << name;
    std::size_t read = 0;
    for (std::size_t size = 0; size < contents.size(); size += step) {
        const Result<Scene> scene = import_bytes(name, contents.substr(0, size));
        read += scene && measure(*scene).digest != 0;
        EXPECT_TRUE(scene || std::strlen(scene.error().message()) > name.size() + 12);
    }
    return read;
}

} // namespace drft::test
