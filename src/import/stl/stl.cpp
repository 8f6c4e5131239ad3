#include "base/internal/try.hpp"
#include "import/formats.hpp"
#include "import/internal/bytes.hpp"
#include "import/io/text.hpp"
#include "import/scene/polygon.hpp"

#include <algorithm>
#include <numeric>

namespace drft::import_detail {
namespace {

constexpr std::size_t header_bytes = 84, facet_bytes = 50;
constexpr Vec4 steel_grey = {0.8F, 0.8F, 0.82F, 1};

/// The two conventions for a facet's spare 16 bits, which are five bits a channel and a flag.
class FacetColors {
public:
    explicit FacetColors(Bytes header) {
        const std::size_t at = as_text(header).find("COLOR=");
        magics_ = at != std::string_view::npos && at + 10 <= header.size();
        if (magics_) fallback = linear_color(__builtin_bswap32(load<std::uint32_t>(header, at + 6)) | 255);
    }

    std::optional<Vec4> of(std::uint16_t bits) const {
        // Magics clears the flag for a color of the facet's own, with red lowest; VisCAM sets it, with blue lowest.
        if ((bits >> 15 != 0) == magics_) return {};
        const auto channel = [&](int shift) { return ((bits >> shift & 31U) * 255 + 15) / 31; };
        return linear_color(channel(magics_ ? 0 : 10) << 24 | channel(5) << 16 | channel(magics_ ? 10 : 0) << 8 | 255);
    }

    Vec4 fallback = steel_grey;

private:
    bool magics_;
};

/// Gives the color of the facets that have none of their own.
Result<Vec4> read_binary(ImportContext& context, ScenePrimitive& primitive) {
    const Bytes bytes = context.bytes();
    if (bytes.size() < header_bytes) return Error(ErrorCode::malformed, "it stops short of a whole STL header");
    const std::size_t stated = load<std::uint32_t>(bytes, 80), room = (bytes.size() - header_bytes) / facet_bytes;
    // A writer that streams its facets may never go back to count them.
    const std::size_t count = stated == 0 && bytes.size() == header_bytes + room * facet_bytes ? room : stated;
    if (count > room)
        return Error(ErrorCode::malformed,
                     "it stops short, or is not STL: its header counts %zu triangles, but %zu fit", count, room);
    if (count < room) context.warn("bytes after the %zu triangles that the header counts are passed over", count);
    DRFT_TRY(context.charge(count, 96, "the triangles"));
    const FacetColors colors(bytes.first(80));
    primitive.positions.reserve(3 * count);
    bool any_spare_bits = false;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t at = header_bytes + i * facet_bytes;
        for (std::size_t corner = 1; corner <= 3; ++corner)
            primitive.positions.push_back(load<Vec3>(bytes, at + 12 * corner));
        const auto spare = load<std::uint16_t>(bytes, at + 48);
        any_spare_bits |= spare != 0;
        if (const std::optional<Vec4> color = colors.of(spare)) {
            primitive.colors.resize(3 * i, colors.fallback);
            primitive.colors.resize(3 * i + 3, *color);
        }
        release_behind(context.file, at, at + facet_bytes);
    }
    // To Magics zeros are black, but a writer that leaves them all so has only filled in the header.
    if (!any_spare_bits) primitive.colors = {};
    if (!primitive.colors.empty()) primitive.colors.resize(3 * count, colors.fallback);
    return colors.fallback;
}

/// Reads the vertices of a facet, whose first word has been taken.
Status read_facet(Tokenizer& words, std::vector<DVec3>& loop) {
    loop.clear();
    for (;;) {
        const Tokenizer before = words;
        const std::string_view word = words.next();
        if (equals_lower(word, "vertex")) {
            DVec3& point = loop.emplace_back();
            for (std::size_t axis = 0; axis < 3; ++axis) {
                const std::optional<double> value = words.number();
                if (!value) return words.expected("a number");
                point[axis] = *value;
            }
        } else if (equals_lower(word, "endloop") || equals_lower(word, "endfacet")) {
            return {};
        } else if (word.empty() || !loop.empty() || equals_lower(word, "facet")) {
            return before.expected("\"vertex\" or \"endloop\"");
        }
    }
}

/// A solid's name runs to the end of its line, or to the first facet where the whole file is one line.
void skip_name(Tokenizer& words) {
    for (;;) {
        Tokenizer ahead = words;
        const std::string_view word = ahead.next();
        if (word.empty() || std::any_of(words.rest().data(), word.data(), is_line_end)) return;
        if (equals_lower(word, "facet") && equals_lower(ahead.peek(), "normal")) return;
        words = ahead;
    }
}

Result<DVec3> read_text(ImportContext& context, std::string_view text, ScenePrimitive& primitive) {
    std::vector<DVec3> points, loop;
    Triangulator triangulator;
    bool closed = false;
    for (Tokenizer words(text); !words.peek().empty();) {
        const Tokenizer before = words;
        const std::string word = ascii_lower(words.next());
        if (word == "facet") {
            DRFT_TRY(read_facet(words, loop));
            if (loop.size() < 3)
                context.drop("a facet of fewer than three vertices");
            else
                for (const std::uint32_t corner : triangulator.cut(loop)) points.push_back(loop[corner]);
            closed = false;
        } else if (word == "solid" || word.starts_with("endsolid")) {
            closed = word != "solid";
            skip_name(words);
        } else if (word == "color" || word.starts_with('#') || word.starts_with("//")) {
            if (word == "color") context.drop("the color of a solid in a text STL");
            words.line();
        } else if (word != "endfacet") {
            return before.expected("\"facet\" or \"endsolid\"");
        }
    }
    if (!closed) return Error(ErrorCode::malformed, "it stops short: there is no \"endsolid\" after the last facet");
    DAabb bounds;
    for (const DVec3& point : points) bounds = merge(bounds, point);
    const DVec3 origin = origin_for(bounds);
    primitive.positions.reserve(points.size());
    for (const DVec3& point : points) primitive.positions.push_back(to_float(point - origin));
    return origin;
}

} // namespace

bool is_binary_stl(Bytes bytes) {
    return bytes.size() >= header_bytes &&
           bytes.size() - header_bytes == load<std::uint32_t>(bytes, 80) * std::uint64_t{facet_bytes};
}

Status read_stl(ImportContext& context) {
    ScenePrimitive primitive;
    DVec3 origin;
    Vec4 color = steel_grey;
    // Many binary files begin with "solid" too.
    const SourceFile file = is_binary_stl(context.bytes()) ? SourceFile{} : to_utf8(context.file);
    const std::string_view text = trim(as_text(file.data.bytes));
    const std::string opening = ascii_lower(text.substr(0, 512));
    if (opening.find("facet normal") != std::string::npos ||
        (opening.starts_with("solid") && opening.find('\0') == std::string::npos)) {
        DRFT_TRY_ASSIGN(origin, read_text(context, as_text(file.data.bytes), primitive));
    } else {
        DRFT_TRY_ASSIGN(color, read_binary(context, primitive));
    }
    release_pages(context.file, context.bytes());
    if (primitive.positions.size() > INT32_MAX)
        return Error(ErrorCode::limit_exceeded, "it has more than 2^31 corners");
    primitive.indices.resize(primitive.positions.size());
    std::iota(primitive.indices.begin(), primitive.indices.end(), 0U);

    SceneMaterial material = plain_material(true);
    if (primitive.colors.empty()) material.base_color = color;
    primitive.material = append(context.scene.materials, std::move(material));
    SceneMesh mesh = {.name = context.scene.name};
    mesh.primitives.push_back(std::move(primitive));
    add_mesh_node(context.scene, std::move(mesh), origin);
    return {};
}

} // namespace drft::import_detail
