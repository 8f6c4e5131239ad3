#pragma once

#include <drft/base/math.hpp>
#include <drft/base/result.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// An OBJ is cut at line ends into blocks, which are parsed apart from one another and then put together.

namespace drft::import_detail::obj {

/// A corner's indices, and counts of the `v`, `vt` and `vn` lines, go in this order.
enum Attribute : std::size_t { position, uv, normal };
using Indices = std::array<std::uint32_t, 3>;

inline constexpr std::uint32_t absent = UINT32_MAX;

/// A line that changes what later faces belong to, or names a library.
struct Statement {
    enum class Kind : std::uint8_t { material, object, group, library, smoothing };
    Kind kind;
    std::string text;         ///< A copy: looking at the file again would bring its pages back.
    std::size_t faces_before; ///< In its block.
};

/// One attribute's index at each corner. Most files leave it out or repeat the position's, which takes no room.
struct IndexList {
    enum class Kind : std::uint8_t { all_absent, as_position, listed };
    Kind kind = Kind::all_absent;
    std::vector<std::uint32_t> listed;
};

struct Block {
    std::vector<DVec3> positions;
    std::vector<Vec3> colors; ///< Empty or one a position, as written; negative where there is none.
    std::vector<Vec2> uvs;
    std::vector<Vec3> normals;
    std::vector<std::uint32_t> painted; ///< ZBrush's colors, 0xMMRRGGBB, for the file's positions in order.

    std::vector<std::uint32_t> corners; ///< Each one's position.
    IndexList corner_uvs, corner_normals;
    std::size_t face_count = 0;
    std::vector<std::uint32_t> face_sizes; ///< Empty if all are triangles.
    std::vector<Statement> statements;
    /// The positions of the segments of `l`, and of `p`. A block that has any is parsed again with the `IndexCounts`.
    std::vector<std::uint32_t> segment_ends, dots;

    Indices needed = {};           ///< How many of each attribute its faces take the file to have.
    bool counts_back = false;      ///< It has negative indices, so it must be parsed again with the `IndexCounts`.
    std::uint64_t short_faces = 0; ///< Of fewer than three corners.
    bool stops_short = false;      ///< The file ends within a face.
    std::uint64_t free_forms = 0;
    std::uint64_t lost_indices = 0; ///< Of UVs and normals that are not there.
    std::string unknown_word;
};

/// What the rest of the file holds, known once every block has been parsed.
struct IndexCounts {
    Indices before, total;
};

/// Parses blocks, reusing its memory from one to the next.
class BlockParser {
public:
    /// `text` is whole lines of `file`. With the counts, every index is resolved and checked.
    Result<Block> parse(std::string_view file, std::string_view text, const std::optional<IndexCounts>& counts);

private:
    const char* parse_line(const char* at);
    const char* parse_other_line(const char* at);
    const char* parse_position(const char* at);
    const char* parse_face(const char* at);
    const char* parse_unjoined(const char* at, bool is_line);
    const char* parse_plain_corner(const char* at, Indices& corner) const;
    const char* parse_any_corner(const char* at, Indices& corner);
    const char* parse_numbers(const char* at, double* values, std::size_t least, std::size_t most, std::size_t& count);
    void parse_paint(std::string_view digits);
    const char* skip_blanks(const char* at) const;
    const char* line_end(const char* at) const;
    bool ends_statement(const char* at) const;
    const char* fail(const char* at, const char* expected);
    Block take_block();

    std::string_view file_;
    const char* end_ = nullptr;
    std::optional<IndexCounts> counts_;
    std::optional<Error> error_;
    Block block_;
    std::vector<Indices> corners_;
};

} // namespace drft::import_detail::obj
