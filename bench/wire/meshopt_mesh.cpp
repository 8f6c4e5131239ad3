#include "meshopt_mesh.hpp"

#include "harness/harness.hpp"

#include <meshoptimizer.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

namespace drft::bench {
namespace {

/// Over the range of all the values, in rows that are padded to a multiple of 4 bytes.
template <class Code>
std::vector<unsigned char> quantise_rows(std::span<const float> values, std::size_t width, int bits) {
    const std::size_t stride = (width * sizeof(Code) + 3) / 4 * 4;
    const auto [least, most] = std::ranges::minmax(values);
    std::vector<unsigned char> rows(values.size() / width * stride);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const auto code = static_cast<Code>(meshopt_quantizeUnorm((values[i] - least) / (most - least), bits));
        std::memcpy(&rows[i / width * stride + i % width * sizeof code], &code, sizeof code);
    }
    return rows;
}

std::vector<unsigned char> quantise_directions(std::span<const float> values, std::size_t width) {
    std::vector<float> padded(values.size() / width * 4);
    for (std::size_t i = 0; i < values.size(); ++i) padded[i / width * 4 + i % width] = values[i];
    std::vector<unsigned char> rows(padded.size());
    meshopt_encodeFilterOct(rows.data(), rows.size() / 4, 4, 8, padded.data());
    return rows;
}

} // namespace

MeshoptMesh::MeshoptMesh(const Mesh& mesh) : vertex_count_(mesh.positions.size()), index_count_(mesh.indices.size()) {
    std::vector<std::uint32_t> indices(index_count_), remap(vertex_count_);
    meshopt_optimizeVertexCacheStrip(indices.data(), mesh.indices.data(), index_count_, vertex_count_);
    meshopt_optimizeVertexFetchRemap(remap.data(), indices.data(), index_count_, vertex_count_);
    meshopt_remapIndexBuffer(indices.data(), indices.data(), index_count_, remap.data());
    meshopt_encodeIndexVersion(1);
    indices_.resize(meshopt_encodeIndexBufferBound(index_count_, vertex_count_));
    indices_.resize(meshopt_encodeIndexBuffer(indices_.data(), indices_.size(), indices.data(), index_count_));

    for (std::size_t i = 0; i < attribute_count; ++i) {
        const auto attribute = static_cast<Attribute>(i);
        const std::span<const float> values = mesh.floats(attribute);
        const std::size_t width = values.size() / vertex_count_;
        if (std::ranges::equal(values.subspan(width), values.first(values.size() - width))) continue;
        const bool is_direction = attribute == Attribute::normals || attribute == Attribute::tangents;
        std::vector<unsigned char> rows =
            is_direction                        ? quantise_directions(values, width)
            : attribute == Attribute::positions ? quantise_rows<std::uint16_t>(values, width, 14)
            : attribute == Attribute::uvs       ? quantise_rows<std::uint16_t>(values, width, 12)
                                                : quantise_rows<std::uint8_t>(values, width, 8);
        const std::size_t stride = rows.size() / vertex_count_;
        meshopt_remapVertexBuffer(rows.data(), rows.data(), vertex_count_, stride, remap.data());
        std::vector<unsigned char> bytes(meshopt_encodeVertexBufferBound(vertex_count_, stride));
        bytes.resize(meshopt_encodeVertexBuffer(bytes.data(), bytes.size(), rows.data(), vertex_count_, stride));
        streams_.push_back({std::move(bytes), stride, is_direction});
    }

    std::vector<unsigned char> all = indices_;
    for (const Stream& stream : streams_) all.insert(all.end(), stream.bytes.begin(), stream.bytes.end());
    encoded_bytes_ = all.size();
    uLongf size = compressBound(all.size());
    deflated_.resize(size);
    if (compress(deflated_.data(), &size, all.data(), all.size()) != Z_OK) fail("zlib cannot compress");
    deflated_.resize(size);
}

void MeshoptMesh::inflate() const {
    const auto memory = std::make_unique_for_overwrite<unsigned char[]>(encoded_bytes_);
    uLongf size = encoded_bytes_;
    if (uncompress(memory.get(), &size, deflated_.data(), deflated_.size()) != Z_OK) fail("zlib refused its own data");
}

void MeshoptMesh::decode() const {
    const std::size_t index_bytes = vertex_count_ <= 65536 ? 2 : 4;
    std::size_t size = index_bytes * index_count_;
    for (const Stream& stream : streams_) size += stream.stride * vertex_count_;
    const auto memory = std::make_unique_for_overwrite<unsigned char[]>(size);
    unsigned char* at = memory.get();
    int failures = 0;
    for (const auto& [bytes, stride, is_octahedral] : streams_) {
        failures |= meshopt_decodeVertexBuffer(at, vertex_count_, stride, bytes.data(), bytes.size());
        if (is_octahedral) meshopt_decodeFilterOct(at, vertex_count_, stride);
        at += stride * vertex_count_;
    }
    failures |= meshopt_decodeIndexBuffer(at, index_count_, index_bytes, indices_.data(), indices_.size());
    if (failures != 0) fail("meshoptimizer refused its own data");
}

} // namespace drft::bench
