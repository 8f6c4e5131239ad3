#pragma once

#include "import/internal/reader.hpp"

#include <map>
#include <string>
#include <vector>

namespace drft::import_detail::dxf {

/// 0xRRGGBB in sRGB, or one of the three below.
using Color = std::int32_t;
inline constexpr Color by_layer = -1, by_block = -2;
/// Black on paper and white on a screen: no color was chosen.
inline constexpr Color foreground = -3;

/// Triangles, segments or points.
struct Faces {
    std::vector<DVec3> corners;
    std::vector<Color> colors; ///< One for each of them.
};

/// What a block has on one layer.
struct Figures {
    Faces triangles, segments, points;
};

/// A block, drawn in a grid of one or more copies.
struct Insert {
    std::string block, layer;
    Color color = by_layer;
    DMat4 placement = {}; ///< Of the first copy's base point. The grid lies along its x and y.
    DVec3 scale = {};
    int columns = 1, rows = 1;
    DVec2 spacing = {};
};

struct Block {
    std::string name;
    DVec3 base;
    std::map<std::string, Figures> layers;
    std::vector<Insert> inserts;
};

struct Layer {
    Color color = foreground;
    bool is_off = false;    ///< Its own entities are not shown.
    bool is_frozen = false; ///< Nor is anything in a block that is inserted on it.
};

/// The surfaces, lines and points of a file. Blocks and layers are named in any case, so the maps' keys have it folded.
struct Drawing {
    Block model_space;
    std::map<std::string, Block> blocks;
    std::map<std::string, Layer> layers;
    double metres_per_unit = 1;
};

Result<Drawing> read_drawing(ImportContext& context);

} // namespace drft::import_detail::dxf
