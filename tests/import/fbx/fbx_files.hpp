#pragma once

#include "import/importing.hpp"

#include <string>
#include <vector>

// Writers of small FBX files, and a player for their clips.

namespace drft::test {

struct FbxKey {
    double seconds = 0, value = 0;
    std::uint32_t flags = 0x4; ///< Linear.
    float out = 0, next_in = 0;
    std::uint32_t third_word = 0;
};

/// A text file of FBX 7.4, in metres. Objects are given by their ids; the root's is 0.
class FbxWriter {
public:
    /// A property, whose values are as the file has them.
    static std::string p(const std::string& name, const std::string& values);

    int add(const std::string& kind, const std::string& subtype, int destination, const std::string& properties = "",
            const std::string& records = "", const std::string& name = "thing");
    void connect(int source, int destination, const std::string& property = "");
    /// A model with the triangle (0, 0, 0), (1, 0, 0), (0, 1, 0). Its geometry's id is one more than its own.
    int triangle(int parent, const std::string& properties = "", const std::string& name = "triangle");
    /// A layer of the one take, which lasts 4 seconds.
    int layer(const std::string& properties = "");
    void animate(int layer, int object, const std::string& property, char component, const std::vector<FbxKey>& keys,
                 const std::string& records = "");

    std::string text() const;
    Scene scene() const { return must(import_bytes("a.fbx", text())); }

    std::string header, settings;

private:
    std::string objects_, connections_;
    int last_id_ = 0, take_ = 0;
};

/// The binary form of a text file that has one record a line.
std::string binary_fbx(const std::string& text, std::uint32_t version, bool big_endian = false, bool deflate = true);

/// The scene with its nodes as its first clip has them at that time.
Scene played(Scene scene, double seconds);

} // namespace drft::test
