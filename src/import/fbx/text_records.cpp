// The text form. A record is `Name: value, value { children }`, over any number of lines, and `;` starts a comment.
// FBX 7 writes an array as `Name: *count { a: value, value }`, which becomes one record.

#include "import/fbx/record.hpp"
#include "import/io/text.hpp"

#include <algorithm>
#include <charconv>

namespace drft::import_detail::fbx {
namespace {

bool ends_word(char c) {
    return c == ',' || is_space(c) || c == ':' || c == '{' || c == '}' || c == '"' || c == ';';
}

/// Takes a word, a name with its colon, a string with its quotes, or a brace. Empty at the end.
std::string_view take_token(std::string_view& text) {
    const char *at = text.data(), *end = at + text.size();
    while (at != end && (*at == ',' || *at == ';' || is_space(*at)))
        at = *at == ';' ? std::find_if(at, end, is_line_end) : at + 1;
    const char* start = at;
    if (at != end && *at == '"') {
        at = std::find(at + 1, end, '"');
        if (at != end) ++at;
    } else if (at != end) {
        while (at != end && !ends_word(*at)) ++at;
        if (at == start || (at != end && *at == ':')) ++at;
    }
    text = {at, end};
    return {start, at};
}

class TextParser {
public:
    TextParser(std::string_view file, Budget& budget) : file_(file), rest_(file), budget_(budget) { advance(); }

    void read_children(Record& parent, int depth) {
        if (depth > max_record_depth)
            throw Error(ErrorCode::limit_exceeded, "line %zu: its records lie more than %d deep", line(),
                        max_record_depth);
        while (at_name()) {
            budget_.charge(2, sizeof(Record), "its records");
            read_record(parent.children.emplace_back(), depth);
        }
        if (token_ == (depth == 0 ? "" : "}")) return;
        if (token_.empty()) throw stops_within(parent);
        throw Error(ErrorCode::malformed, "line %zu: expected a name and a colon, but found %s", line(),
                    Quoted(token_).c_str());
    }

private:
    void read_record(Record& record, int depth) {
        record.name = token_.substr(0, token_.size() - 1);
        const char* start = rest_.data();
        for (advance(); !token_.empty() && !at_name() && token_ != "{" && token_ != "}";) advance();
        record.payload = {start, token_.data()};
        if (token_.empty() && trim(record.payload).empty()) throw stops_within(record);
        if (token_ != "{") return;
        advance();
        read_children(record, depth + 1);
        advance();
        if (const std::string_view first = trim(record.payload); first.starts_with('*')) {
            if (const auto count = count_in(first.substr(1)))
                record.stated_count = static_cast<std::uint32_t>(std::min<std::uint64_t>(*count, UINT32_MAX));
            record.payload = record["a"].payload;
            record.children = std::vector<Record>();
        }
    }

    void advance() {
        token_ = take_token(rest_);
        if (token_.starts_with('"') && (token_.size() == 1 || !token_.ends_with('"')))
            throw Error(ErrorCode::malformed, "it stops short within the string that starts at line %zu", line());
    }
    Error stops_within(const Record& record) const {
        return {ErrorCode::malformed, "it stops short at line %zu, within %s", line(), Quoted(record.name).c_str()};
    }
    bool at_name() const { return token_.size() > 1 && token_.ends_with(':'); }
    std::size_t line() const { return line_number(file_, token_.data()); }

    std::string_view file_, rest_, token_;
    Budget& budget_;
};

/// From a first line such as "; FBX 7.4.0 project file".
std::uint32_t version_in_comment(std::string_view file) {
    Tokenizer words(file);
    if (words.next() != ";" || words.next() != "FBX") return 0;
    const std::string_view number = words.next();
    if (number.size() < 3 || !is_digit(number[0]) || number[1] != '.' || !is_digit(number[2])) return 0;
    return static_cast<std::uint32_t>(1000 * (number[0] - '0') + 100 * (number[2] - '0'));
}

} // namespace

Value Values::next_text() {
    const std::string_view token = take_token(rest_);
    if (token.empty()) return {};
    if (token[0] == '"') return {.kind = Value::Kind::string, .text = token.substr(1, token.size() - 2)};
    Value value = {.kind = Value::Kind::number, .text = token};
    const char* end = token.data() + token.size();
    if (const auto whole = std::from_chars(token.data(), end, value.integer);
        whole.ptr == end && whole.ec == std::errc())
        value.number = static_cast<double>(value.integer);
    else if (parse_any_number(token.data(), end, value.number) == nullptr)
        value.kind = Value::Kind::letter;
    return value;
}

RecordTree parse_text(std::string_view file, Budget& budget) {
    RecordTree tree = {.root = {}, .version = version_in_comment(file)};
    if (tree.version != 0) refuse_if_old(tree.version);
    TextParser(file, budget).read_children(tree.root, 0);
    if (const std::int32_t stated = to_integer(tree.root["FBXHeaderExtension"]["FBXVersion"].number(0)); stated > 0) {
        tree.version = static_cast<std::uint32_t>(stated);
        refuse_if_old(tree.version);
    }
    return tree;
}

} // namespace drft::import_detail::fbx
