// Reads a DXF's layers, blocks and entities. A flat entity, or an insert, lies in an object coordinate system
// (OCS), whose z is its extrusion direction and whose x and y follow from that by the arbitrary axis algorithm.

#include "import/dxf/drawing.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "import/dxf/records.hpp"
#include "import/scene/polygon.hpp"

#include <algorithm>
#include <cmath>

namespace drft::import_detail::dxf {
namespace {

double metres_of_insunits(int code) {
    constexpr double metres[] = {1,       0.0254, 0.3048, 1609.344, 1e-3, 1e-2, 1,  1e3, 2.54e-8,
                                 2.54e-5, 0.9144, 1e-10,  1e-9,     1e-6, 0.1,  10, 100};
    constexpr double survey_foot = 1200.0 / 3937, survey_feet[] = {1, 1.0 / 12, 3, 5280};
    if (code >= 21 && code <= 24) return survey_foot * survey_feet[code - 21];
    return code >= 0 && code < std::ssize(metres) ? metres[code] : 1;
}

/// The AutoCAD Color Index. From 10 to 249 it has 24 hues, each in five shades, full and then pale.
Color indexed_color(int index) {
    constexpr Color named[] = {by_block, 0xFF0000, 0xFFFF00,   0x00FF00, 0x00FFFF,
                               0x0000FF, 0xFF00FF, foreground, 0x808080, 0xC0C0C0};
    constexpr Color greys[] = {0x33, 0x5B, 0x84, 0xAD, 0xD6, 0xFF}, shades[] = {255, 204, 153, 127, 76};
    if (index < 0 || index > 255) return by_layer;
    if (index < 10) return named[index];
    if (index >= 250) return greys[index - 250] * 0x010101;
    Color color = 0;
    for (const int peak : {0, 8, 16}) {
        const int away = std::abs((index / 10 - 1 - peak + 36) % 24 - 12), quarters = std::clamp(8 - away, 0, 4);
        color = color << 8 | shades[index % 10 / 2] * (index % 2 == 0 ? 2 * quarters : 4 + quarters) / 8;
    }
    return color;
}

Color color_of(const Record& record, Color absent = by_layer) {
    if (const double exact = record.number(420, NAN); !std::isnan(exact)) return to_integer(exact) & 0xFFFFFF;
    const Color indexed = indexed_color(std::abs(record.integer(62, 256)));
    return indexed == by_layer ? absent : indexed;
}

DMat4 object_axes(const Record& record) {
    const DVec3 z = normalize(record.point(210, {0, 0, 1}), {0, 0, 1});
    const bool is_polar = std::fabs(z.x) < 1.0 / 64 && std::fabs(z.y) < 1.0 / 64;
    const DVec3 x = normalize(cross(is_polar ? DVec3{0, 1, 0} : DVec3{0, 0, 1}, z)), y = cross(z, x);
    return {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, 0, 0, 0, 1}};
}

std::string layer_of(const Record& record) {
    return std::string(record.text(8).empty() ? "0" : record.text(8));
}

class DrawingReader {
public:
    explicit DrawingReader(ImportContext& context) : context_(context), records_(context.file) {}

    Result<Drawing> read() {
        std::string_view section;
        DRFT_TRY(records_.next(record_));
        while (!record_.type.empty() && record_.type != "EOF") {
            if (record_.type == "SECTION") {
                section = record_.text(2);
                block_ = &drawing_.model_space;
                read_units();
            } else if (record_.type == "ENDSEC") {
                section = {};
            } else if (record_.type == "LAYER") {
                drawing_.layers[fold_case(record_.text(2))] = {color_of(record_, foreground), record_.integer(62) < 0,
                                                               (record_.integer(70) & 1) != 0};
            } else if (section == "BLOCKS" || section == "ENTITIES") {
                if (record_.type == "POLYLINE") {
                    DRFT_TRY(read_polyline());
                    continue;
                }
                DRFT_TRY(read_entity());
            }
            DRFT_TRY(records_.next(record_));
        }
        if (record_.type.empty() && !section.empty())
            return Error(ErrorCode::malformed, "it stops short, in its %s section", Quoted(section).c_str());
        return std::move(drawing_);
    }

private:
    void read_units() {
        for (std::size_t i = 0; i + 1 < record_.groups.size(); ++i)
            if (record_.groups[i].text == "$INSUNITS")
                drawing_.metres_per_unit = metres_of_insunits(to_integer(record_.groups[i + 1].number));
    }

    /// What is on a sheet's layout, such as its frame, is no part of the model.
    bool is_shown(const Record& entity) {
        if (entity.integer(67) != 0) return false;
        if (entity.integer(60) != 0) context_.drop("an invisible entity");
        // This bit says that the low byte is its own opacity, and not its layer's or block's.
        if (const int alpha = entity.integer(440); (alpha & 0x2000000) != 0 && (alpha & 255) != 255)
            context_.drop("an entity's transparency");
        return entity.integer(60) == 0;
    }

    /// Repeated corners are taken out, which is how a triangle is written where four are due.
    Status add_face(Faces& faces, std::vector<DVec3> corners, Color color) {
        corners.erase(std::unique(corners.begin(), corners.end()), corners.end());
        if (corners.size() > 1 && corners.back() == corners.front()) corners.pop_back();
        if (corners.size() < 3) {
            context_.drop("a face with fewer than three corners");
            return {};
        }
        if (!std::ranges::all_of(corners, [](DVec3 corner) { return is_finite(corner); }))
            return Error(ErrorCode::malformed, "a face has a corner that is infinite or not a number");
        DRFT_TRY(context_.charge(corners.size(), 128, "the faces"));
        for (const std::uint32_t corner : triangulator_.cut(corners)) faces.corners.push_back(corners[corner]);
        faces.colors.resize(faces.corners.size() / 3, color);
        return {};
    }

    Status add_point(DVec3 point) {
        // This layer has what dimensions are measured between, and is never plotted.
        if (fold_case(layer_of(record_)) == fold_case("Defpoints")) return {};
        if (!is_finite(point)) return Error(ErrorCode::malformed, "a point is infinite or not a number");
        DRFT_TRY(context_.charge(1, 128, "the points"));
        Faces& points = block_->layers[layer_of(record_)].points;
        points.corners.push_back(point);
        points.colors.push_back(color_of(record_));
        return {};
    }

    Status add_path(const Record& entity, const std::vector<DVec3>& points, bool is_closed) {
        if (!std::ranges::all_of(points, [](DVec3 point) { return is_finite(point); }))
            return Error(ErrorCode::malformed, "a line has a point that is infinite or not a number");
        DRFT_TRY(context_.charge(points.size(), 256, "the lines"));
        if (entity.number(39) != 0) context_.drop("the thickness of a flat entity");
        Faces& segments = block_->layers[layer_of(entity)].segments;
        for (std::size_t i = 0; i + (is_closed ? 0 : 1) < points.size(); ++i)
            segments.corners.insert(segments.corners.end(), {points[i], points[(i + 1) % points.size()]});
        segments.colors.resize(segments.corners.size() / 2, color_of(entity));
        return {};
    }

    /// The points are in the entity's OCS, and their z is ignored.
    Status add_flat_path(const Record& entity, std::vector<DVec3> points, double elevation, bool has_arcs) {
        if (has_arcs) context_.drop("the arcs of a polyline, which are drawn straight");
        const DMat4 axes = object_axes(entity);
        for (DVec3& point : points) point = transform_point(axes, DVec3{point.x, point.y, elevation});
        return add_path(entity, points, (entity.integer(70) & 1) != 0);
    }

    Status read_flat_polyline() {
        std::vector<DVec3> points;
        bool has_arcs = false;
        for (const Group& group : record_.groups) {
            if (group.code == 10) points.push_back({group.number, 0, 0});
            if (group.code == 20 && !points.empty()) points.back().y = group.number;
            has_arcs = has_arcs || (group.code == 42 && group.number != 0);
        }
        return add_flat_path(record_, std::move(points), record_.number(38), has_arcs);
    }

    Status read_entity() {
        const std::string_view type = record_.type;
        if (type == "BLOCK") {
            block_ = &drawing_.blocks[fold_case(record_.text(2))];
            *block_ = {std::string(record_.text(2)), record_.point(10), {}, {}};
            constexpr int external = 4;
            if ((record_.integer(70) & external) != 0)
                context_.drop("the external reference %s", Quoted(record_.text(1)).c_str());
        }
        constexpr std::string_view framing[] = {"BLOCK", "ENDBLK", "SEQEND", "ATTDEF", "VIEWPORT"};
        if (std::ranges::count(framing, type) != 0 || !is_shown(record_)) return {};
        if (type == "INSERT") return read_insert();
        if (type == "MESH") return read_mesh();
        const DVec3 a = record_.point(10), b = record_.point(11), c = record_.point(12);
        const DVec3 d = std::isnan(record_.number(13, NAN)) ? c : record_.point(13);
        if (type == "3DFACE")
            return add_face(block_->layers[layer_of(record_)].triangles, {a, b, c, d}, color_of(record_));
        if (type == "SOLID" || type == "TRACE") {
            if (record_.number(39) != 0) context_.drop("the thickness of a flat entity");
            // Its corners are written in a zigzag.
            std::vector<DVec3> corners = {a, b, d, c};
            for (DVec3& corner : corners) corner = transform_point(object_axes(record_), corner);
            return add_face(block_->layers[layer_of(record_)].triangles, std::move(corners), color_of(record_));
        }
        if (type == "LINE") return add_path(record_, {a, b}, false);
        if (type == "LWPOLYLINE") return read_flat_polyline();
        if (type == "POINT") return add_point(a);
        context_.drop("a %s entity; export it as faces or a mesh", Quoted(type).c_str());
        return {};
    }

    Status read_insert() {
        DRFT_TRY(context_.charge(1, 2 * sizeof(Insert), "its inserts"));
        const SineCosine half =
            sine_cosine(std::fabs(record_.number(50)) < 1e30 ? std::fmod(record_.number(50), 720) * pi / 360 : 0);
        block_->inserts.push_back(
            {fold_case(record_.text(2)),
             layer_of(record_),
             color_of(record_),
             object_axes(record_) * compose(record_.point(10), DQuat{0, 0, half.sine, half.cosine}, DVec3{1, 1, 1}),
             {record_.number(41, 1), record_.number(42, 1), record_.number(43, 1)},
             std::max(record_.integer(70), 1),
             std::max(record_.integer(71), 1),
             {record_.number(44), record_.number(45)}});
        return {};
    }

    /// A count of vertices and their coordinates, then a count of numbers and, for each face, its size and corners.
    Status read_mesh() {
        const std::vector<Group>& groups = record_.groups;
        const auto list = std::ranges::find(groups, 93, &Group::code);
        std::vector<DVec3> points;
        for (auto group = groups.begin(); group != list; ++group) {
            if (group->code == 10) points.push_back({group->number, 0, 0});
            if ((group->code == 20 || group->code == 30) && !points.empty())
                points.back()[group->code == 20 ? 1 : 2] = group->number;
        }
        if (record_.integer(91) > 0) context_.drop("subdivision; a mesh is drawn as its control faces");
        Faces& faces = block_->layers[layer_of(record_)].triangles;
        const Color color = color_of(record_);
        std::vector<DVec3> corners;
        int left = 0;
        for (auto group = list == groups.end() ? list : list + 1; group != groups.end() && group->code == 90; ++group) {
            const int number = to_integer(group->number);
            if (left <= 0) {
                left = number;
                continue;
            }
            if (number < 0 || number >= std::ssize(points))
                return Error(ErrorCode::malformed, "a MESH's face uses vertex %d, of its %zu", number, points.size());
            corners.push_back(points[static_cast<std::size_t>(number)]);
            if (--left == 0) DRFT_TRY(add_face(faces, std::exchange(corners, {}), color));
        }
        return {};
    }

    /// M rows of N vertices, which may close on themselves either way.
    Status add_grid(const Record& polyline, std::span<const DVec3> points, Faces& faces) {
        constexpr int closed_in_m = 1, closed_in_n = 32;
        const bool is_smoothed = polyline.integer(75) != 0 && polyline.integer(73) > 0;
        const auto rows = static_cast<std::size_t>(std::max(polyline.integer(is_smoothed ? 73 : 71), 0)),
                   columns = static_cast<std::size_t>(std::max(polyline.integer(is_smoothed ? 74 : 72), 0));
        if (rows * columns != points.size() || points.empty())
            return Error(ErrorCode::malformed, "a polygon mesh of %zu by %zu has %zu vertices", rows, columns,
                         points.size());
        const auto at = [&](std::size_t row, std::size_t column) {
            return points[row % rows * columns + column % columns];
        };
        const int flags = polyline.integer(70);
        const Color color = color_of(polyline);
        for (std::size_t row = 0; row + ((flags & closed_in_m) != 0 ? 0 : 1) < rows; ++row)
            for (std::size_t column = 0; column + ((flags & closed_in_n) != 0 ? 0 : 1) < columns; ++column)
                DRFT_TRY(add_face(faces,
                                  {at(row, column), at(row + 1, column), at(row + 1, column + 1), at(row, column + 1)},
                                  color));
        return {};
    }

    /// Takes its VERTEX records too, and leaves the next record unread.
    Status read_polyline() {
        constexpr int closed = 1, spatial = 8, grid = 16, polyface = 64;
        constexpr int control_point = 16, has_position = 64, of_polyface = 128;
        struct Face {
            int corners[4];
            Color color;
        };
        const Record polyline = record_;
        const int flags = polyline.integer(70);
        const Color color = color_of(polyline);
        const bool skips_controls =
            (flags & (grid | polyface)) == 0 || (polyline.integer(75) != 0 && polyline.integer(73) > 0);
        std::vector<DVec3> points;
        std::vector<Face> listed;
        bool has_arcs = false;
        for (;;) {
            DRFT_TRY(records_.next(record_));
            if (record_.type != "VERTEX") break;
            const int role = record_.integer(70);
            has_arcs = has_arcs || record_.number(42) != 0;
            if ((role & (has_position | of_polyface)) == of_polyface ||
                ((role & has_position) == 0 && record_.integer(71) != 0))
                listed.push_back({{record_.integer(71), record_.integer(72), record_.integer(73), record_.integer(74)},
                                  color_of(record_, color)});
            else if (!skips_controls || (role & control_point) == 0)
                points.push_back(record_.point(10));
        }
        if (record_.type.empty() || !is_shown(polyline)) return {};
        if ((flags & (spatial | grid | polyface)) == 0)
            return add_flat_path(polyline, std::move(points), polyline.point(10).z, has_arcs);
        if ((flags & (grid | polyface)) == 0) return add_path(polyline, points, (flags & closed) != 0);
        Faces& faces = block_->layers[layer_of(polyline)].triangles;
        if ((flags & polyface) == 0) return add_grid(polyline, points, faces);
        for (const Face& face : listed) {
            std::vector<DVec3> corners;
            // They count from 1, and a negative one starts an edge that is not drawn.
            for (const int number : face.corners) {
                if (std::abs(number) > std::ssize(points))
                    return Error(ErrorCode::malformed, "a polyface mesh uses vertex %d, of its %zu", number,
                                 points.size());
                if (number != 0) corners.push_back(points[static_cast<std::size_t>(std::abs(number) - 1)]);
            }
            DRFT_TRY(add_face(faces, std::move(corners), face.color));
        }
        return {};
    }

    ImportContext& context_;
    RecordReader records_;
    Record record_;
    Drawing drawing_;
    Block* block_ = &drawing_.model_space;
    Triangulator triangulator_;
};

} // namespace

Result<Drawing> read_drawing(ImportContext& context) {
    return DrawingReader(context).read();
}

} // namespace drft::import_detail::dxf
