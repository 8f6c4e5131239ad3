#pragma once

#include <drft/format/mesh.hpp>

#include <vector>

namespace drft::bench {

/// A mesh as meshoptimizer encodes it for gltfpack: in strips, quantised, and with a stream for each attribute that is
/// not constant.
class MeshoptMesh {
public:
    explicit MeshoptMesh(const Mesh& mesh);

    /// Into new memory, as far as the integers that a GPU takes.
    void decode() const;
    /// What must come first if it was sent gzipped.
    void inflate() const;

private:
    struct Stream {
        std::vector<unsigned char> bytes;
        std::size_t stride;
        bool is_octahedral;
    };

    std::size_t vertex_count_ = 0, index_count_ = 0;
    std::size_t encoded_bytes_ = 0;
    std::vector<unsigned char> indices_, deflated_;
    std::vector<Stream> streams_;
};

} // namespace drft::bench
