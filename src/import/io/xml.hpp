#pragma once

#include "base/internal/try.hpp"
#include "import/io/text.hpp"

#include <pugixml.hpp>

#include <algorithm>

namespace drft::import_detail {

/// Of a file in any encoding that `to_utf8` takes. A failure names the line.
inline Status parse_xml(ImportContext& context, const SourceFile& source, pugi::xml_document& document) {
    const SourceFile file = to_utf8(source);
    const std::string_view text = as_text(file.data.bytes);
    DRFT_TRY(context.charge(text.size(), 6, "its XML"));
    const pugi::xml_parse_result result = document.load_buffer(
        text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
    if (result) return {};
    if (const std::string root = document.document_element().name();
        !root.empty() && text.rfind("</" + root) == text.npos)
        return Error(ErrorCode::malformed, "line %zu: the XML is damaged: it stops short; copy or download it again",
                     line_number(text, text.data() + text.size()));
    const char* at = text.data() + std::min(text.size(), static_cast<std::size_t>(result.offset));
    return Error(ErrorCode::malformed, "line %zu: the XML is damaged (%s)", line_number(text, at),
                 result.description());
}

} // namespace drft::import_detail
