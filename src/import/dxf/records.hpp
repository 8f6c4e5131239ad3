#pragma once

#include "import/internal/bytes.hpp"
#include "import/io/text.hpp"

#include <vector>

namespace drft::import_detail::dxf {

/// A group code and its value, which is a number or text as the code decides. Text views the file.
struct Group {
    int code = 0;
    double number = 0;
    std::string_view text = {};
};

/// The groups from one of code 0, which gives the type, up to the next.
struct Record {
    std::string_view type;
    std::vector<Group> groups;

    /// Each gives the first group of that code.
    double number(int code, double absent = 0) const;
    int integer(int code, int absent = 0) const;
    std::string_view text(int code) const;
    /// From the codes `code`, `code` + 10 and `code` + 20.
    DVec3 point(int code, DVec3 absent = {}) const;
};

/// 0 for a number that no int holds.
int to_integer(double number);

/// Reads a text or binary DXF file, a record at a time.
class RecordReader {
public:
    explicit RecordReader(const SourceFile& file);

    /// After the last, the type is empty.
    Status next(Record& record);

private:
    /// False at the end of the file.
    Result<bool> read_text_group(Group& group);
    bool read_binary_group(Group& group);

    bool is_binary_, has_wide_codes_ = false;
    SourceFile file_;
    Tokenizer lines_;
    Cursor cursor_;
    std::string_view next_type_;
};

} // namespace drft::import_detail::dxf
