// Triangles, in the order in which they are drawn. Most share an edge, their gate, with one of the last 21. As in
// Edgebreaker (Rossignac, 1999), the third point is then new, or the gate's neighbour on the border of the triangles so
// far; any other is listed. A second pass splits points into vertices, wherever attributes have a seam.

#include "format/internal/decoder.hpp"

#include <algorithm>
#include <array>

namespace drft::format_detail {
namespace {

constexpr std::array<GateCorners, no_gate + 1> gate_corners = [] {
    std::array<GateCorners, no_gate + 1> all = {};
    for (std::uint32_t gate = 0; gate < no_gate; ++gate) all[gate] = corners_of_gate(gate);
    all[no_gate] = {1, 1, 1};
    return all;
}();

Error broken_triangles() {
    return malformed("its compressed triangles name points that they do not have");
}

/// With zeros in front, so that the first triangles' gates need no check.
Result<std::span<std::uint32_t>> take_corners(Decoder& decoder, std::size_t triangle_count) {
    DRFT_TRY_ASSIGN(const std::span<std::uint32_t> room, decoder.scratch<std::uint32_t>(no_gate + 3 * triangle_count));
    std::ranges::fill(room.first(no_gate), 0U);
    return room.subspan(no_gate);
}

} // namespace

Result<Geometry> connect_triangles(Decoder& decoder, std::span<const std::uint32_t> symbols,
                                   std::span<const std::uint32_t> listed, std::uint32_t point_count) {
    // The spare items take what is written before it is known to be needed.
    DRFT_TRY_ASSIGN(const std::span<std::uint32_t> corners, take_corners(decoder, symbols.size()));
    DRFT_TRY_ASSIGN(const std::span<Stencil> stencil_room, decoder.scratch<Stencil>(std::uint64_t{point_count} + 1));
    DRFT_TRY_ASSIGN(const std::span<BorderLinks> link_room, decoder.scratch<BorderLinks>(stencil_room.size()));
    Stencil* const stencils = stencil_room.data();
    BorderLinks* const links = link_room.data();
    links[0] = {};

    std::uint32_t next = 0, *at = corners.data();
    std::size_t used = 0;
    for (const std::uint32_t symbol : symbols) {
        const auto apex = static_cast<Apex>(symbol % 4);
        if (symbol / 4 < no_gate) [[likely]] {
            const GateCorners gate = gate_corners[symbol / 4];
            const std::uint32_t a = *(at - gate.a), b = *(at - gate.b);
            stencils[next] = {a, b, *(at - gate.opposite), Stencil::none};
            const std::uint32_t candidates[] = {next, links[b].previous, links[a].next,
                                                next - (used < listed.size() ? listed[used] : 0)};
            const std::uint32_t c = candidates[symbol % 4];
            used += apex == Apex::listed ? 1 : 0;
            if (next == 0) return broken_triangles();
            next += apex == Apex::fresh ? 1 : 0;
            if (c >= next || next > point_count) return broken_triangles();
            at[0] = a;
            at[1] = b;
            at[2] = c;
            link_border(links, a, b, c, apex);
        } else {
            for (std::size_t i = 0; i < 3; ++i) {
                if (apex != Apex::fresh && used >= listed.size()) return broken_triangles();
                const std::uint32_t distance = apex != Apex::fresh ? listed[used++] : 0;
                if (distance > next || (distance == 0 && next == point_count)) return broken_triangles();
                at[i] = next - distance;
                const std::uint32_t first = i != 0 ? at[0] : next - 1, last = i != 0 ? at[i - 1] : first;
                if (distance == 0) stencils[next++] = {first, last, first, Stencil::none};
            }
            link_triangle(links, at);
        }
        at += 3;
    }
    if (next != point_count) return broken_triangles();
    return Geometry{symbols, corners, stencil_room.first(point_count), {}};
}

Result<Vertices> assign_vertices(Decoder& decoder, const Geometry& geometry, std::span<const std::uint32_t> symbols,
                                 std::span<const std::uint32_t> listed, std::uint32_t vertex_count) {
    constexpr std::uint32_t none = Stencil::none;
    DRFT_TRY_ASSIGN(const std::span<std::uint32_t> corners, take_corners(decoder, symbols.size()));
    DRFT_TRY_ASSIGN(const std::span<Stencil> stencils, decoder.scratch<Stencil>(vertex_count));
    DRFT_TRY_ASSIGN(const std::span<std::uint32_t> points, decoder.scratch<std::uint32_t>(vertex_count));
    DRFT_TRY_ASSIGN(const std::span<std::uint32_t> latest, decoder.scratch<std::uint32_t>(geometry.stencils.size()));
    std::ranges::fill(latest, none);

    std::uint32_t next = 0;
    std::size_t used = 0;
    // The vertex, or one that is not below `next` if there is none.
    const auto resolve = [&](std::uint32_t digit, std::uint32_t point, std::uint32_t expected, Stencil stencil) {
        stencil.twin = latest[point];
        std::uint32_t vertex = none;
        switch (static_cast<VertexSource>(digit)) {
        case VertexSource::expected: vertex = expected != none ? expected : stencil.twin; break;
        case VertexSource::fresh: break;
        case VertexSource::latest: return stencil.twin;
        case VertexSource::second_latest: return stencil.twin != none ? stencils[stencil.twin].twin : none;
        default: return used < listed.size() ? stencil.twin - listed[used++] : none;
        }
        if (vertex != none || next == vertex_count) return vertex;
        stencils[next] = stencil;
        points[next] = point;
        return latest[point] = next++;
    };
    for (std::size_t i = 0; i < symbols.size(); ++i) {
        const std::uint32_t symbol = symbols[i], gate = std::min(geometry.symbols[i] / 4, no_gate);
        const std::uint32_t* const point = &geometry.corners[3 * i];
        std::uint32_t* const at = &corners[3 * i];
        const GateCorners back = gate_corners[gate];
        const std::uint32_t gate_a = i != 0 ? *(at - back.a) : none, gate_b = i != 0 ? *(at - back.b) : none,
                            opposite = i != 0 ? *(at - back.opposite) : none;
        const bool has_gate = gate != no_gate;
        // Across a seam, the second corner is likely to lie from the first as it does on the other side.
        at[0] = resolve(symbol % vertex_sources, point[0], has_gate ? gate_a : none, {gate_a, gate_b, opposite, none});
        if (at[0] >= next) return broken_triangles();
        at[1] = resolve(symbol / vertex_sources % vertex_sources, point[1], has_gate ? gate_b : none,
                        {at[0], gate_b, gate_a, none});
        if (at[1] >= next) return broken_triangles();
        at[2] = resolve(std::min(symbol / (vertex_sources * vertex_sources), vertex_sources), point[2], none,
                        {at[0], at[1], has_gate ? opposite : at[0], none});
        if (at[2] >= next) return broken_triangles();
    }
    if (next != vertex_count) return broken_triangles();
    return Vertices{corners, points, stencils};
}

} // namespace drft::format_detail
