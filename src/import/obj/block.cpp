#include "import/obj/block.hpp"

#include "import/io/text.hpp"

#include <algorithm>
#include <charconv>

namespace drft::import_detail::obj {
namespace {

constexpr Vec3 no_color = {-1, -1, -1};

/// Statements that change nothing that a scene holds.
bool is_ignored(std::string_view word) {
    constexpr std::string_view words[] = {"vp",     "mg",    "lod",    "bevel",      "c_interp",  "d_interp",
                                          "cstype", "deg",   "bmat",   "step",       "parm",      "trim",
                                          "hole",   "scrv",  "sp",     "end",        "con",       "curv2",
                                          "ctech",  "stech", "usemap", "shadow_obj", "trace_obj", "maplib"};
    return std::ranges::find(words, word) != std::end(words);
}

IndexList pack(const std::vector<Indices>& corners, Attribute attribute, bool any_present, bool any_differs) {
    if (!any_present) return {};
    if (!any_differs) return {IndexList::Kind::as_position, {}};
    IndexList list = {IndexList::Kind::listed, std::vector<std::uint32_t>(corners.size())};
    for (std::size_t i = 0; i < corners.size(); ++i) list.listed[i] = corners[i][attribute];
    return list;
}

} // namespace

/// Each parsing function gives the place after what it read, or null once it has set `error_`.
const char* BlockParser::fail(const char* at, const char* expected) {
    const std::string_view word(at, std::find_if(at, end_, is_space));
    if (ends_statement(at))
        error_.emplace(ErrorCode::malformed, "line %zu stops short, where %s should be", line_number(file_, at),
                       expected);
    else
        error_.emplace(ErrorCode::malformed, "line %zu: expected %s, but found %s", line_number(file_, at), expected,
                       Quoted(word).c_str());
    return nullptr;
}

/// A backslash that ends a line is a blank too.
const char* BlockParser::skip_blanks(const char* at) const {
    for (;;) {
        while (at < end_ && is_space(*at) && !is_line_end(*at)) ++at;
        if (at == end_ || *at != '\\') return at;
        const char* next = at + 1;
        while (next < end_ && is_space(*next) && !is_line_end(*next)) ++next;
        if (next < end_ && !is_line_end(*next)) return at;
        while (next < end_ && *next == '\r') ++next;
        at = next < end_ && *next == '\n' ? next + 1 : next;
    }
}

const char* BlockParser::line_end(const char* at) const {
    return std::find_if(at, end_, is_line_end);
}

bool BlockParser::ends_statement(const char* at) const {
    return at == end_ || is_line_end(*at) || *at == '#';
}

DRFT_INLINE const char* BlockParser::parse_numbers(const char* at, double* values, std::size_t least, std::size_t most,
                                                   std::size_t& count) {
    for (count = 0; count < most; ++count) {
        if (end_ - at > 2 && at[0] == ' ' && at[1] >= '-' && at[1] <= '9') [[likely]] {
            ++at;
        } else {
            if (count >= least && at < end_ && *at == '\n') [[likely]]
                return at;
            at = skip_blanks(at);
            if (ends_statement(at)) return count >= least ? at : fail(at, "a number");
        }
        const char* next = parse_number(at, end_, values[count]);
        if (next == nullptr) [[unlikely]] {
            // A comment or a backslash may follow with no blank.
            const char* mark = std::find_if(at, end_, [](char c) { return c == '#' || c == '\\' || is_space(c); });
            next = parse_any_number(at, mark, values[count]);
            if (next == nullptr) return fail(at, "a number");
        }
        at = next;
    }
    return at;
}

DRFT_INLINE const char* BlockParser::parse_position(const char* at) {
    double values[8];
    std::size_t count = 0;
    at = parse_numbers(at, values, 3, 8, count);
    if (at == nullptr) return nullptr;
    block_.positions.push_back({values[0], values[1], values[2]});
    if (count >= 6) {
        block_.colors.resize(block_.positions.size() - 1, no_color);
        block_.colors.push_back(to_float(DVec3{values[3], values[4], values[5]}));
    }
    return at;
}

/// The usual corner: positive indices of up to eight digits. Null for any other, with no error.
DRFT_INLINE const char* BlockParser::parse_plain_corner(const char* at, Indices& corner) const {
    const Digits first = leading_digits(at);
    at += first.count;
    corner = {first.value - 1, absent, absent};
    bool plain = first.value != 0;
    if (*at == '/') {
        const Digits second = leading_digits(++at);
        at += second.count;
        corner[uv] = second.value - 1;
        if (*at == '/') {
            const Digits third = leading_digits(++at);
            at += third.count;
            corner[normal] = third.value - 1;
        }
    }
    return plain && is_space(*at) ? at : nullptr;
}

const char* BlockParser::parse_any_corner(const char* at, Indices& corner) {
    const char* const start = at;
    const std::size_t here[] = {block_.positions.size(), block_.uvs.size(), block_.normals.size()};
    corner = {absent, absent, absent};
    for (const Attribute attribute : {position, uv, normal}) {
        if (attribute != position && (at == end_ || *at != '/')) break;
        if (attribute != position) ++at;
        if (at < end_ && *at == '+') ++at;
        std::int32_t written = 0;
        at = std::from_chars(at, end_, written).ptr;
        if (written == 0 && attribute == position) return fail(start, "a vertex number, counting from 1");
        if (written == 0) continue;
        if (!counts_) {
            block_.counts_back |= written < 0;
            corner[attribute] = written < 0 ? 0 : static_cast<std::uint32_t>(written - 1);
            continue;
        }
        const std::int64_t index =
            written > 0 ? written - 1
                        : static_cast<std::int64_t>(counts_->before[attribute] + here[attribute]) + written;
        if (index >= 0 && index < counts_->total[attribute]) {
            corner[attribute] = static_cast<std::uint32_t>(index);
        } else if (attribute != position) {
            ++block_.lost_indices;
        } else {
            error_.emplace(ErrorCode::malformed, "line %zu: a face uses vertex %d, which is not among the file's %u",
                           line_number(file_, start), written, counts_->total[position]);
            return nullptr;
        }
    }
    if (at < end_ && !is_space(*at) && *at != '#' && *at != '\\') return fail(start, "a corner such as 1/2/3");
    return at;
}

DRFT_INLINE const char* BlockParser::parse_face(const char* at) {
    const std::size_t first = corners_.size();
    const char* const quick_end = counts_ || end_ - at < 32 ? at : end_ - 32;
    for (;;) {
        Indices corner;
        const char* next = at < quick_end && *at == ' ' ? parse_plain_corner(at + 1, corner) : nullptr;
        if (next == nullptr) {
            if (at < end_ && *at == '\n') [[likely]]
                break;
            at = skip_blanks(at);
            if (ends_statement(at)) break;
            next = parse_any_corner(at, corner);
            if (next == nullptr) return nullptr;
        }
        corners_.push_back(corner);
        at = next;
    }
    const std::size_t size = corners_.size() - first;
    if (size < 3) {
        corners_.resize(first);
        if (at == file_.data() + file_.size())
            block_.stops_short = true;
        else
            ++block_.short_faces;
        return at;
    }
    if (size > 3 || !block_.face_sizes.empty()) {
        block_.face_sizes.resize(block_.face_count, 3);
        block_.face_sizes.push_back(static_cast<std::uint32_t>(size));
    }
    ++block_.face_count;
    return at;
}

const char* BlockParser::parse_unjoined(const char* at, bool is_line) {
    block_.counts_back |= !counts_;
    for (std::uint32_t previous = absent; !ends_statement(at = skip_blanks(at));) {
        Indices corner;
        at = parse_any_corner(at, corner);
        if (at == nullptr) return nullptr;
        if (!is_line) block_.dots.push_back(corner[position]);
        if (is_line && previous != absent)
            block_.segment_ends.insert(block_.segment_ends.end(), {previous, corner[position]});
        previous = corner[position];
    }
    return at;
}

void BlockParser::parse_paint(std::string_view digits) {
    for (; digits.size() >= 8; digits.remove_prefix(8))
        if (const std::optional<std::uint32_t> color = parse_hexadecimal(digits.substr(0, 8)))
            block_.painted.push_back(*color);
}

const char* BlockParser::parse_other_line(const char* at) {
    const char* const word_end = std::find_if(at, end_, is_space);
    const char* stop = line_end(word_end);
    const std::string word = ascii_lower({at, word_end});
    const std::string_view rest = trim({word_end, stop});
    const auto state = [&](Statement::Kind kind) {
        block_.statements.push_back({kind, std::string(rest), block_.face_count});
    };
    if (word == "#mrgb") parse_paint(rest);
    if (word.starts_with('#')) return stop;

    if (word == "usemtl")
        state(Statement::Kind::material);
    else if (word == "o")
        state(Statement::Kind::object);
    else if (word == "g")
        state(Statement::Kind::group);
    else if (word == "s")
        state(Statement::Kind::smoothing);
    else if (word == "mtllib")
        state(Statement::Kind::library);
    else if (word == "l" || word == "p")
        return parse_unjoined(word_end, word == "l");
    else if (word == "curv" || word == "surf")
        ++block_.free_forms;
    else if (!is_ignored(word) && !number_in(word) && block_.unknown_word.empty())
        block_.unknown_word.assign(at, word_end);
    return stop;
}

DRFT_INLINE const char* BlockParser::parse_line(const char* at) {
    const auto letter = [&](std::ptrdiff_t i) { return end_ - at > i ? static_cast<char>(at[i] | 0x20) : '\0'; };
    const auto ends_word = [&](std::ptrdiff_t i) { return end_ - at <= i || is_space(at[i]); };
    double values[3] = {};
    std::size_t count = 0;
    if (letter(0) == 'f' && ends_word(1)) return parse_face(at + 1);
    if (letter(0) == 'v') {
        if (ends_word(1)) return parse_position(at + 1);
        if (letter(1) == 't' && ends_word(2)) {
            at = parse_numbers(at + 2, values, 1, 3, count);
            block_.uvs.push_back({static_cast<float>(values[0]), static_cast<float>(1 - values[1])});
            return at;
        }
        if (letter(1) == 'n' && ends_word(2)) {
            at = parse_numbers(at + 2, values, 3, 3, count);
            block_.normals.push_back(to_float(DVec3{values[0], values[1], values[2]}));
            return at;
        }
    }
    // Files that were joined end to end have byte-order marks in the middle.
    if (std::string_view(at, end_).starts_with(utf8_mark)) return at + utf8_mark.size();
    return parse_other_line(at);
}

Block BlockParser::take_block() {
    if (!block_.colors.empty()) block_.colors.resize(block_.positions.size(), no_color);
    // A copy has no spare room, and leaves this parser its own.
    Block block = block_;

    block.corners.resize(corners_.size());
    Indices needed = {};
    std::uint32_t uvs_differ = 0, normals_differ = 0;
    for (std::size_t i = 0; i < corners_.size(); ++i) {
        const Indices& corner = corners_[i];
        block.corners[i] = corner[position];
        needed = {std::max(needed[position], corner[position] + 1), std::max(needed[uv], corner[uv] + 1),
                  std::max(needed[normal], corner[normal] + 1)};
        uvs_differ |= corner[uv] ^ corner[position];
        normals_differ |= corner[normal] ^ corner[position];
    }
    block.needed = needed;
    block.corner_uvs = pack(corners_, uv, needed[uv] != 0, uvs_differ != 0);
    block.corner_normals = pack(corners_, normal, needed[normal] != 0, normals_differ != 0);
    return block;
}

Result<Block> BlockParser::parse(std::string_view file, std::string_view text,
                                 const std::optional<IndexCounts>& counts) {
    file_ = file;
    end_ = text.data() + text.size();
    counts_ = counts;
    const Block empty;
    block_ = empty; // Copying keeps the lists' room, where moving would free it.
    corners_.clear();
    for (const char* at = text.data(); at < end_;) {
        at = is_space(*at) ? at + 1 : parse_line(at);
        if (at == nullptr) return *error_;
        if (at < end_ && *at == '\n') ++at;
    }
    return take_block();
}

} // namespace drft::import_detail::obj
