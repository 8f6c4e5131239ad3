#pragma once

#include <drft/format/reader.hpp>
#include <drft/format/writer.hpp>

#include "scenes/random.hpp"
#include "support/check.hpp"
#include "support/folders.hpp"

#include <string>
#include <vector>

namespace drft::test {

inline std::string written(const Asset& asset, const WriteOptions& options = {}) {
    MemorySink sink;
    must(write_asset(asset, sink, options));
    return std::string(text_of(sink.bytes()));
}

/// Seeded arrays that every encoding can hold.
class RandomMesh {
public:
    RandomMesh(scenes::Random& random, std::uint32_t vertex_count, AttributeBits bits) {
        mesh_.attributes_when_empty = bits;
        for (std::size_t i = 0; i < attribute_count; ++i) {
            const auto attribute = static_cast<Attribute>(i);
            if (!has_attribute(bits, attribute)) continue;
            for (std::uint32_t vertex = 0; vertex < vertex_count; ++vertex) {
                const Vec3 unit = to_float(random.direction());
                const float direction[] = {unit.x, unit.y, unit.z, random.below(2) == 0 ? 1.0F : -1.0F};
                for (std::uint32_t c = 0; c < width_of(attribute); ++c)
                    arrays_[i].push_back(attribute == Attribute::normals || attribute == Attribute::tangents
                                             ? direction[c]
                                         : attribute == Attribute::layers ? static_cast<float>(random.below(9))
                                                                          : static_cast<float>(random.between(-8, 8)));
            }
            mesh_.set_floats(attribute, arrays_[i]);
        }
        for (std::uint32_t i = 0; i < 3 * vertex_count; ++i) indices_.push_back(random.below(vertex_count));
        mesh_.indices = indices_;
    }
    RandomMesh(const RandomMesh&) = delete;

    const Mesh& mesh() const { return mesh_; }

private:
    std::vector<float> arrays_[attribute_count];
    std::vector<std::uint32_t> indices_;
    Mesh mesh_;
};

} // namespace drft::test
