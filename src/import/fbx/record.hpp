#pragma once

#include "import/fbx/budget.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Both forms of FBX are a tree of named records, each with a list of values. The tree views the file, and values are
// decoded only when they are asked for.

namespace drft::import_detail::fbx {

inline constexpr int max_record_depth = 64;

enum class Encoding : std::uint8_t { text, little_endian, big_endian };

struct Value {
    enum class Kind : std::uint8_t { none, number, letter, string, array };

    Kind kind = Kind::none;
    double number = 0;
    std::int64_t integer = 0;   ///< Exact where `number` may not be, as for an object's id.
    std::string_view text = {}; ///< Of a letter or string; or an array's header and elements.
    char element = 0;           ///< An array's type code.

    explicit operator bool() const { return kind != Kind::none; }
    bool is_number() const { return kind == Kind::number; }
};

/// Walks a record's values.
class Values {
public:
    Values(std::string_view payload, Encoding encoding) : rest_(payload), encoding_(encoding) {}

    /// None after the last.
    Value next() { return encoding_ == Encoding::text ? next_text() : next_binary(); }
    Value peek() const { return Values(*this).next(); }

private:
    Value next_text();
    Value next_binary();

    std::string_view rest_;
    Encoding encoding_;
};

struct Record {
    std::string_view name = {}, payload = {};
    std::vector<Record> children = {};
    Encoding encoding = Encoding::text;
    std::optional<std::uint32_t> stated_count = {}; ///< Of a text array.

    /// False for a record that was asked for and is not there.
    explicit operator bool() const { return !name.empty(); }
    /// The first child of that name.
    const Record& operator[](std::string_view child) const;

    Values values() const { return {payload, encoding}; }
    /// The first value.
    std::string_view text() const { return values().next().text; }
    double number(double absent) const;

    /// All the values, whether they are one array, as in FBX 7, or a list, as in FBX 6.
    std::vector<double> numbers(Budget& budget) const;
    std::vector<std::int32_t> integers(Budget& budget) const;
};

/// Saturates, and gives -1 for a NaN.
std::int32_t to_integer(double number);

struct RecordTree {
    Record root;
    std::uint32_t version = 0; ///< 7400 for FBX 7.4; 0 if the file does not say.
};

bool is_binary(std::string_view file);
/// A file that is too old is refused before its records are read.
RecordTree parse_binary(std::string_view file, Budget& budget);
RecordTree parse_text(std::string_view file, Budget& budget);
void refuse_if_old(std::uint32_t version);

/// The elements of a binary array.
std::vector<double> unpack_array(const Value& array, Encoding encoding, Budget& budget);

} // namespace drft::import_detail::fbx
