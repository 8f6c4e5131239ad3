#include "format/internal/extension_table.hpp"

#include <algorithm>

namespace drft::format_detail {
namespace {

template <class Contents>
constexpr FourCc code_of = Contents::code;
template <class Record>
constexpr FourCc code_of<std::span<const Record>> = Record::code;

template <class... Contents>
void choose_alternative(std::variant<std::monostate, Contents...>& contents, FourCc code) {
    ((code == code_of<Contents> ? void(contents = Contents()) : void()), ...);
}

/// Each reads the kind of contents that it is shown.
struct ExtensionReader {
    Bytes payload;
    const ChunkTable& table;
    Arena& arena;

    Result<std::monostate> read(std::monostate) const { return std::monostate(); }
    template <class Record>
    auto read(std::span<const Record>) const {
        return read_records<Record>(payload, arena);
    }
    auto read(const MovingLights&) const { return read_moving_lights(payload); }
    auto read(const Directory&) const { return read_directory(payload, table); }
    auto read(const FarView&) const { return read_far_view(payload, table.count("REGN")); }
    auto read(const NavigationPatch&) const { return read_navigation_patch(payload); }

    Result<ExtensionContents> operator()(const auto& kind) const {
        DRFT_TRY_ASSIGN(const auto contents, read(kind));
        return ExtensionContents(contents);
    }
};

} // namespace

bool is_known_extension(FourCc code) {
    return std::ranges::count(extension_codes, code) != 0;
}

ExtensionContents empty_extension(FourCc code) {
    ExtensionContents contents;
    choose_alternative(contents, code);
    return contents;
}

Result<ExtensionContents> read_extension(FourCc code, Bytes payload, const ChunkTable& table, Arena& arena) {
    return std::visit(ExtensionReader{payload, table, arena}, empty_extension(code));
}

Result<Array<std::byte>> encode_extension(const ExtensionContents& contents, Allocator* allocator) {
    const auto encode = [&]<class Contents>(const Contents& held) -> Result<Array<std::byte>> {
        if constexpr (std::is_same_v<Contents, std::monostate>)
            return Array<std::byte>(allocator);
        else
            return encode_payload(held, allocator);
    };
    return std::visit(encode, contents);
}

} // namespace drft::format_detail
