// text_renderer FILE.drft: the loader on another renderer, one that draws each triangle's corners as characters.

#include <drft/load/loader.hpp>

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

using namespace drft;

class TextRenderer final : public DrawBackend {
public:
    Result<BufferHandle> create_buffer(BufferUse, std::uint64_t size) override {
        buffers_[++last_].resize(size);
        return BufferHandle{last_};
    }
    Status write_buffer(BufferHandle buffer, std::uint64_t offset, Bytes bytes) override {
        std::ranges::copy(bytes, buffers_[buffer.value].data() + offset);
        return {};
    }
    Status copy_buffer(BufferHandle from, std::uint64_t from_offset, BufferHandle to, std::uint64_t to_offset,
                       std::uint64_t size) override {
        return write_buffer(to, to_offset, Bytes(buffers_[from.value]).subspan(from_offset, size));
    }
    void destroy_buffer(BufferHandle buffer) override { buffers_.erase(buffer.value); }

    // It has no use for pictures.
    Result<TextureHandle> create_texture(const TextureLayout&) override { return TextureHandle{++last_}; }
    Status write_texture(TextureHandle, const TextureRows&) override { return {}; }
    void destroy_texture(TextureHandle) override {}

    void draw(const Part& part) override {
        if (!part.instances) draw_at(part, part.transform);
        for (const Mat4& instance : part.instance_matrices) draw_at(part, part.transform * instance);
    }

    void print() {
        for (std::size_t row = 0; row < rows; ++row) std::puts(text_.substr(row * columns, columns).c_str());
    }

private:
    static constexpr std::size_t columns = 72, rows = 36;

    void draw_at(const Part& part, const Mat4& matrix) {
        const auto* indices = reinterpret_cast<const std::int32_t*>(buffers_[part.indices.value].data());
        const auto* positions = reinterpret_cast<const Vec3*>(buffers_[part.vertices.value].data());
        const Vec3* normals = positions + part.vertex_count; // `attribute_offset` finds any array.
        for (const std::int32_t index : std::span(indices + part.first_index, part.index_count)) {
            const Vec3 point = transform_point(matrix, positions[index + part.base_vertex]);
            const Vec3 normal = normalize(transform_direction(matrix, normals[index + part.base_vertex]));
            const float x = (point.x + 0.5F) * (columns - 1), y = (1 - point.y) * (rows - 1);
            if (!(x >= 0 && x < columns && y >= 0 && y < rows)) continue;
            const std::size_t cell = static_cast<std::size_t>(y) * columns + static_cast<std::size_t>(x);
            if (point.z < depths_[cell]) continue;
            depths_[cell] = point.z;
            const float light = std::max(0.0F, dot(normal, {-0.48F, 0.6F, 0.64F}));
            text_[cell] = ".:-=+*#%@"[static_cast<int>(std::min(light, 1.0F) * 8)];
        }
    }

    std::map<std::uint64_t, std::vector<std::byte>> buffers_;
    std::uint64_t last_ = 0;
    std::string text_ = std::string(rows * columns, ' ');
    std::vector<float> depths_ = std::vector<float>(rows * columns, -1);
};

int main(int argument_count, char** arguments) {
    if (argument_count != 2) return std::fputs("usage: text_renderer FILE.drft\n", stderr), 2;
    TextRenderer renderer;
    FileSource file(arguments[1]);
    Result<Loader> loader = Loader::create(renderer);
    if (!loader) return std::fprintf(stderr, "%s\n", loader.error().message()), 1;

    loader->load(file, Fit{.footprint = 1, .height = 1});
    const LoadProgress& progress = loader->progress();
    int frames = 0;
    for (; !progress.ended(); ++frames) loader->update(1.0F / 60); // A game would draw here, every frame.
    const std::uint32_t draws = loader->draw();
    renderer.print();
    if (progress.error) return std::fprintf(stderr, "%s\n", progress.error->message()), 1;
    std::printf("%u parts became %u draws in %d frames\n", progress.parts_done, draws, frames);
}
