#include "import/assimp/convert.hpp"
#include "import/internal/bytes.hpp"

namespace drft::import_detail::helper {
namespace {

/// Copies the records of a binary FBX. Each has a header of its end's offset in the file, the count and size of its
/// properties, and its name; then the properties; then its own records, closed by a header of zeros.
class RecordCopier {
public:
    RecordCopier(Bytes file, std::size_t word_bytes) : file_(file), word_bytes_(word_bytes) {}

    /// Copies the records from `at` to the closing header. False if they are damaged.
    bool copy_list(std::size_t at, std::size_t limit, bool in_shape, int depth) {
        std::optional<Record> vertices;
        bool has_normals = false;
        for (;;) {
            const std::optional<Record> record = read(at, limit);
            if (!record || depth > 32) return false;
            if (record->end == 0) break;
            if (record->name == "Vertices") vertices = record;
            has_normals |= record->name == "Normals";
            if (!copy(*record, record->name, depth)) return false;
            at = record->end;
        }
        if (in_shape && vertices && !has_normals) changed = copy(*vertices, "Normals", depth);
        out.append(3 * word_bytes_ + 1, '\0');
        return true;
    }

    std::string out;
    bool changed = false;

private:
    struct Record {
        std::uint64_t end, property_count, children;
        std::string_view name, properties;
    };

    std::optional<Record> read(std::size_t at, std::size_t limit) const {
        Cursor cursor(file_.subspan(at, limit - at));
        const auto word = [&] {
            return word_bytes_ == 8 ? cursor.read<std::uint64_t>() : cursor.read<std::uint32_t>();
        };
        const std::uint64_t end = word(), count = word(), size = word();
        const std::string_view name = as_text(cursor.take(cursor.read<std::uint8_t>())),
                               properties = as_text(cursor.take(size));
        const std::size_t children = limit - cursor.rest().size();
        if (cursor.overran() || (end != 0 && (end < children || end > limit))) return {};
        return Record{end, count, children, name, properties};
    }

    bool copy(const Record& record, std::string_view name, int depth) {
        const std::size_t start = out.size();
        const auto word = [&](std::uint64_t value) {
            return std::string(reinterpret_cast<const char*>(&value), word_bytes_);
        };
        out.append(word(0)).append(word(record.property_count)).append(word(record.properties.size()));
        out.append(1, static_cast<char>(name.size())).append(name).append(record.properties);
        const bool is_shape = name == "Geometry" && record.properties.ends_with("Shape");
        if (record.children < record.end && !copy_list(record.children, record.end, is_shape, depth + 1)) return false;
        out.replace(start, word_bytes_, word(out.size()));
        return true;
    }

    Bytes file_;
    std::size_t word_bytes_;
};

} // namespace

void give_shapes_normals(std::string& fbx) {
    constexpr std::size_t header_bytes = 27, footer_bytes = 176;
    if (!fbx.starts_with("Kaydara FBX Binary") || fbx.size() < header_bytes ||
        fbx.find("BlendShapeChannel") == std::string::npos)
        return;
    const Bytes file = std::as_bytes(std::span(fbx));
    RecordCopier copier(file, load<std::uint32_t>(file, header_bytes - 4) >= 7500 ? 8 : 4);
    copier.out = fbx.substr(0, header_bytes);
    if (copier.copy_list(header_bytes, file.size(), false, 0) && copier.changed)
        fbx = std::move(copier.out.append(footer_bytes, '\0'));
}

} // namespace drft::import_detail::helper
