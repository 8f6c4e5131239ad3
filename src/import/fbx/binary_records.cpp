// The binary form. After a 27-byte header, each record is
//     the offset of its end, the count of its values, their size, a byte of its name's length, its name, its values,
// and then its children up to that end. The first three are 32 bits wide, and 64 from FBX 7.5. A record of zeros ends
// a list. Each value starts with a letter for its type, in lower case for an array, which may be a zlib stream.

#include "import/fbx/record.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace drft::import_detail::fbx {
namespace {

constexpr std::size_t file_header_bytes = 27, array_header_bytes = 12;

template <class T>
T load_as(const char* at, Encoding encoding) {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), at, sizeof(T));
    if (encoding == Encoding::big_endian) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
}

/// Calls `visit` with a zero of the type that the code names. False if it names no number.
template <class Visit>
bool with_number_type(char code, const Visit& visit) {
    switch (code | 0x20) {
    case 'b':
    case 'c':
    case 'z': visit(std::uint8_t{}); return true;
    case 'y': visit(std::int16_t{}); return true;
    case 'i': visit(std::int32_t{}); return true;
    case 'l': visit(std::int64_t{}); return true;
    case 'f': visit(float{}); return true;
    case 'd': visit(double{}); return true;
    default: return false;
    }
}

class BinaryParser {
public:
    BinaryParser(std::string_view file, Encoding encoding, std::uint32_t version, Budget& budget)
        : file_(file), encoding_(encoding), word_(version >= 7500 ? 8 : 4), budget_(budget) {}

    void read_children(Record& parent, std::size_t at, std::size_t end, int depth) {
        if (depth > max_record_depth)
            throw Error(ErrorCode::limit_exceeded, "its records lie more than %d deep", max_record_depth);
        const std::size_t header = 3 * word_ + 1;
        // Only the outermost list must have its record of zeros, which shows that the file is whole.
        while (depth == 0 || at < end) {
            if (end - at < header) throw fault(at, depth);
            const std::uint64_t record_end = word_at(at), payload_bytes = word_at(at + 2 * word_);
            if (record_end == 0) return;
            const std::size_t name_bytes = static_cast<std::uint8_t>(file_[at + header - 1]);
            const std::size_t payload = at + header + name_bytes;
            if (record_end > end || record_end < payload || payload_bytes > record_end - payload)
                throw fault(at, record_end > end ? depth : 1);
            budget_.charge(2, sizeof(Record), "its records");
            parent.children.push_back(
                {file_.substr(at + header, name_bytes), file_.substr(payload, payload_bytes), {}, encoding_});
            if (payload + payload_bytes < record_end)
                read_children(parent.children.back(), payload + payload_bytes, record_end, depth + 1);
            at = record_end;
        }
    }

private:
    std::uint64_t word_at(std::size_t at) const {
        return word_ == 8 ? load_as<std::uint64_t>(&file_[at], encoding_)
                          : load_as<std::uint32_t>(&file_[at], encoding_);
    }

    Error fault(std::size_t at, int depth) const {
        if (depth > 0) return {ErrorCode::malformed, "the record at byte %zu has sizes that do not fit", at};
        return {ErrorCode::malformed, "it stops short at byte %zu, within the record at byte %zu", file_.size(), at};
    }

    std::string_view file_;
    Encoding encoding_;
    std::size_t word_;
    Budget& budget_;
};

} // namespace

Value Values::next_binary() {
    if (rest_.empty()) return {};
    const auto take = [&](std::uint64_t count) {
        if (count > rest_.size()) throw Error(ErrorCode::malformed, "a value runs past the end of its record");
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    };
    const char code = take(1)[0];
    if (code == 'S' || code == 'R')
        return {.kind = Value::Kind::string, .text = take(load_as<std::uint32_t>(take(4).data(), encoding_))};
    Value value;
    const bool known = with_number_type(code, [&]<class T>(T) {
        if (code >= 'a') {
            const char* header = take(array_header_bytes).data();
            const std::size_t stored = take(load_as<std::uint32_t>(header + 8, encoding_)).size();
            value = {.kind = Value::Kind::array, .text = {header, array_header_bytes + stored}, .element = code};
            return;
        }
        const std::string_view bytes = take(sizeof(T));
        const T number = load_as<T>(bytes.data(), encoding_);
        value = {.kind = Value::Kind::number, .number = static_cast<double>(number)};
        if constexpr (std::is_integral_v<T>) value.integer = number;
        // The same code serves for a flag and for a letter.
        if (code == 'C' && value.integer > 1) {
            value.kind = Value::Kind::letter;
            value.text = bytes;
        }
    });
    if (!known) throw Error(ErrorCode::malformed, "a value has the unknown type %s", Quoted({&code, 1}).c_str());
    return value;
}

std::vector<double> unpack_array(const Value& array, Encoding encoding, Budget& budget) {
    constexpr std::size_t best_deflate_ratio = 1032;
    const std::size_t count = load_as<std::uint32_t>(array.text.data(), encoding);
    const std::uint32_t packing = load_as<std::uint32_t>(array.text.data() + 4, encoding);
    std::string_view stored = array.text.substr(array_header_bytes);
    std::vector<double> numbers;
    if (count == 0) return numbers;
    with_number_type(array.element, [&]<class T>(T) {
        const std::size_t size = count * sizeof(T);
        if (packing > 1) throw Error(ErrorCode::unsupported, "an array is packed by the unknown method %u", packing);
        if (size > stored.size() * (packing == 1 ? best_deflate_ratio : 1))
            throw Error(ErrorCode::malformed, "an array holds fewer than the %zu numbers that it states", count);
        budget.charge(count, sizeof(double), "an array");
        std::string unpacked;
        if (packing == 1) {
            unpacked.resize(size);
            uLongf filled = size;
            if (uncompress(reinterpret_cast<Bytef*>(unpacked.data()), &filled,
                           reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK ||
                filled != size)
                throw Error(ErrorCode::malformed, "a compressed array is damaged");
            stored = unpacked;
        }
        numbers.resize(count);
        for (std::size_t i = 0; i < count; ++i)
            numbers[i] = static_cast<double>(load_as<T>(&stored[i * sizeof(T)], encoding));
    });
    return numbers;
}

bool is_binary(std::string_view file) {
    return file.starts_with("Kaydara FBX Binary");
}

RecordTree parse_binary(std::string_view file, Budget& budget) {
    if (file.size() < file_header_bytes) throw Error(ErrorCode::malformed, "it stops short within its header");
    if (file.substr(20, 3) == " \x1A ")
        throw Error(ErrorCode::malformed, "a text editor has turned its zero bytes into blanks; get the file again");
    const Encoding encoding = file[22] == 0 ? Encoding::little_endian : Encoding::big_endian;
    RecordTree tree = {.root = {.encoding = encoding}, .version = load_as<std::uint32_t>(&file[23], encoding)};
    refuse_if_old(tree.version);
    BinaryParser(file, encoding, tree.version, budget).read_children(tree.root, file_header_bytes, file.size(), 0);
    return tree;
}

} // namespace drft::import_detail::fbx
