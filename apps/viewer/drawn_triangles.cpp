#include "drawn_triangles.hpp"

#include "base/internal/try.hpp"

#include <drft/load/loader.hpp>

#include <cstring>
#include <map>
#include <numeric>
#include <vector>

namespace drft::viewer {
namespace {

/// A back end that draws into a list of corners.
class CornerList final : public DrawBackend {
public:
    Result<BufferHandle> create_buffer(BufferUse, std::uint64_t size) override {
        buffers_[++last_buffer_].resize(size);
        return BufferHandle{last_buffer_};
    }
    Status write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes) override {
        std::copy(bytes.begin(), bytes.end(), buffers_[buffer.value].data() + offset);
        return {};
    }
    Status copy_buffer(BufferHandle from, std::uint64_t from_offset, BufferHandle to, std::uint64_t to_offset,
                       std::uint64_t size) override {
        return write_buffer(to, to_offset, Bytes(buffers_[from.value]).subspan(from_offset, size));
    }
    void destroy_buffer(BufferHandle buffer) override { buffers_.erase(buffer.value); }

    Result<TextureHandle> create_texture(const TextureLayout&) override { return TextureHandle{1}; }
    Status write_texture(TextureHandle, const TextureRows&) override { return {}; }
    void destroy_texture(TextureHandle) override {}

    void draw(const Part& part) override {
        if (part.kind != PartKind::mesh) return;
        if (!part.instances) return add(part, part.transform);
        for (const Mat4& instance : part.instance_matrices) add(part, part.transform * instance);
    }

    std::vector<Vec3> corners;
    std::vector<std::uint8_t> two_sided;
    bool has_too_many = false;

private:
    template <class T>
    static T item(const std::vector<std::byte>& buffer, std::size_t index) {
        T value;
        std::memcpy(static_cast<void*>(&value), &buffer[index * sizeof value], sizeof value);
        return value;
    }

    void add(const Part& part, const Mat4& transform) {
        has_too_many = has_too_many || (corners.size() + part.index_count) / 3 > TriangleMesh::max_triangles;
        if (has_too_many) return;
        const std::vector<std::byte>&indices = buffers_[part.indices.value], &vertices = buffers_[part.vertices.value];
        const bool mirrored = determinant(transform) < 0;
        for (std::size_t first = part.first_index; first + 3 <= std::size_t{part.first_index} + part.index_count;
             first += 3) {
            two_sided.push_back(part.material->double_sided ? 1 : 0);
            for (std::size_t corner = 0; corner < 3; ++corner) {
                const std::uint32_t index = item<std::uint32_t>(indices, first + (mirrored ? 2 - corner : corner));
                corners.push_back(transform_point(
                    transform, item<Vec3>(vertices, index + static_cast<std::uint32_t>(part.base_vertex))));
            }
        }
    }

    std::map<std::uint64_t, std::vector<std::byte>> buffers_;
    std::uint64_t last_buffer_ = 0;
};

} // namespace

Result<TriangleMesh> drawn_triangles(Bytes file) {
    CornerList list;
    MemorySource source(file);
    DRFT_TRY_ASSIGN(Loader loader, Loader::create(list, {.outline = false, .merge = false}));
    loader.load(source);
    DRFT_TRY(loader.finish());
    for (const Region& region : loader.regions()) loader.page_region(region.id, 0, true);
    DRFT_TRY(loader.finish());
    loader.draw();
    if (list.has_too_many)
        return Error(ErrorCode::limit_exceeded, "it draws over %u triangles; bake it with --collider",
                     TriangleMesh::max_triangles);
    if (list.corners.empty()) return Error(ErrorCode::not_found, "it has no triangles");
    std::vector<std::uint32_t> indices(list.corners.size());
    std::iota(indices.begin(), indices.end(), 0U);
    return TriangleMesh::build(list.corners, indices, {.two_sided = list.two_sided});
}

} // namespace drft::viewer
