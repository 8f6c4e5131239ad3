#pragma once

#include "import/internal/bytes.hpp"
#include "import/io/text.hpp"

#include <initializer_list>
#include <string>
#include <vector>

namespace drft::import_detail::ply {

enum class Type : std::uint8_t { i8, u8, i16, u16, i32, u32, f32, f64, i64, u64 };

struct Property {
    std::string name; ///< In lower case.
    Type type = Type::f32;
    std::optional<Type> count_type = {}; ///< Of a list.
};

struct Element {
    std::string name;
    std::size_t count = 0;
    std::vector<Property> properties = {};

    /// The place of the first of these single values that it has.
    std::optional<std::size_t> find(std::initializer_list<std::string_view> names) const;
    std::optional<std::size_t> find_list(std::initializer_list<std::string_view> names) const;
    /// The places of all these single values, or none.
    std::vector<std::size_t> find_all(std::initializer_list<std::string_view> names) const;
};

/// One record, by its properties' places.
struct Record {
    std::vector<double> values;
    std::vector<std::vector<double>> lists;

    DVec3 triple(std::span<const std::size_t> places) const {
        return {values[places[0]], values[places[1]], values[places[2]]};
    }
};

/// A PLY file of any encoding. Its elements must be read in order.
class File {
public:
    /// No element counts more records than the file has room for.
    static Result<File> open(const SourceFile& source);

    std::vector<Element> elements;
    std::vector<std::string> texture_files;

    const Element* find(std::string_view name) const;
    Status read(const Element& element, FunctionRef<Status(const Record&)> take);
    Status skip(const Element& element);

private:
    enum class Encoding : std::uint8_t { unknown, text, little_endian, big_endian };

    explicit File(SourceFile source) : source_(std::move(source)), words_(as_text(source_.data.bytes)) {}
    Status read_header();
    Status read_header_line(std::string_view line);
    bool read_value(Type type, double& value);
    std::size_t bytes_left() const;

    SourceFile source_;
    Encoding encoding_ = Encoding::unknown;
    Tokenizer words_;
    Cursor cursor_{{}};
};

bool holds_splats(const File& file);
Status read_splats(ImportContext& context, File& file);

} // namespace drft::import_detail::ply
