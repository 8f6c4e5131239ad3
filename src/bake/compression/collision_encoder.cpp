// Finds a collision mesh's triangles among those that are drawn, by where they stand, so it holds whichever way either
// was cut, merged or instanced. A drawn mesh is taken if all its triangles are found. What is left over is stored
// exact. Edges are classified again when the tree is built, so only those that were flat and would not seem so are
// listed. Seams are all listed, since they also depend on other regions, and take longer to find than the trees do.

#include "bake/compression/collision_encoder.hpp"

#include "bake/compression/geometry_encoder.hpp"
#include "bake/compression/stream_encoder.hpp"
#include "bake/scene/transform.hpp"
#include "base/internal/bare_collision.hpp"

#include <algorithm>

namespace drft::bake_detail {

using format_detail::zigzag;

namespace {

/// A drawn mesh may have triangles that match none, but no more than those that do.
constexpr std::uint32_t most_stand_ins = 2;

template <class Row>
void write_rows_of(BitWriter& out, const std::vector<Row>& rows) {
    write_rows(out, format_detail::view_as<std::uint32_t>(std::span(rows)), sizeof(Row) / 4);
}

std::uint32_t step_to(std::uint32_t value, std::uint32_t& previous) {
    return zigzag(value - std::exchange(previous, value));
}

bool has_area(const Corners& corners) {
    return cross(to_double(corners[1]) - to_double(corners[0]), to_double(corners[2]) - to_double(corners[0])) !=
           DVec3{};
}

/// Edge flags of both sides, as in `TriangleMeshOptions::flat_edges`, for the triangle that starts at a later corner.
std::uint32_t turned_edges(std::uint32_t edges, std::uint32_t rotation) {
    std::uint32_t turned = 0;
    for (std::uint32_t edge = 0; edge < 3; ++edge) {
        const std::uint32_t old_edge = (edge + rotation) % 3;
        turned |= (edges >> old_edge & 1) << edge | (edges >> (5 - old_edge) & 1) << (5 - edge);
    }
    return turned;
}

std::uint32_t convex_edges_of(const Triangle& triangle) {
    return triangle.convex_edges | (triangle.two_sided ? std::uint32_t{triangle.back_convex_edges} << 3 : 0);
}

std::uint32_t best_instance(const TriangleMesh& mesh, std::span<const std::uint32_t> instances,
                            std::span<const std::vector<DrawnCopy>> copies) {
    // Each drawn mesh was rounded for its own largest copy, so that of the largest of all will do for every one.
    std::uint32_t best = 0;
    double best_size = -1;
    for (const std::uint32_t i : instances) {
        const double size = copies[i].empty() ? 0 : largest_stretch(mesh.instance(i).matrix);
        if (size > 1.01 * best_size) std::tie(best, best_size) = std::pair(i, size);
    }
    return best;
}

} // namespace

std::uint64_t write_seams(BitWriter& out, const TriangleMesh& mesh, std::span<const StandIns* const> stand_ins) {
    std::vector<BareSeam> seams;
    mesh.visit_seams([&](const InstanceSeam& seam) {
        if (const auto& other = (*stand_ins[mesh.instance(seam.instance).prototype])[seam.triangle];
            other && seam.flat_edges != 0)
            seams.push_back({seam.instance, other->index, turned_edges(seam.flat_edges, other->rotation)});
    });
    std::ranges::sort(seams, {}, [](const BareSeam& seam) { return std::pair(seam.instance, seam.triangle); });
    for (std::size_t i = seams.size(); i-- > 1;) {
        seams[i].instance -= seams[i - 1].instance;
        if (seams[i].instance == 0) seams[i].triangle -= seams[i - 1].triangle + 1;
    }
    out.number(seams.size());
    write_rows_of(out, seams);
    return seams.size() * sizeof(BareSeam);
}

struct CollisionEncoder::Section {
    /// Counted from 1, or 0 for the identity.
    std::uint32_t factor_number(const DMat4& matrix) {
        if (matrix == DMat4()) return 0;
        const BareMatrix bare = BareMatrix::of(matrix);
        const auto [known, is_new] =
            factor_numbers.emplace(std::to_array(bare.words), static_cast<std::uint32_t>(factors.size() + 1));
        if (is_new) factors.push_back(format_detail::folded_matrix(bare, false));
        return known->second;
    }

    std::uint64_t write(BitWriter& out) const {
        out.bits(static_cast<std::uint32_t>(format_detail::Section::collision), 2);
        for (const std::size_t count : {meshes.size(), instances.size(), factors.size()}) out.number(count);
        write_rows_of(out, factors);
        write_rows_of(out, instances);
        write_rows_of(out, meshes);
        write_rows_of(out, pieces);
        out.append(arrays);
        return sizeof(BareHeader) + meshes.size() * sizeof(BareMesh) + instances.size() * sizeof(BareInstance) +
               array_bytes;
    }

    std::vector<BareMatrix> factors;
    std::map<std::array<std::uint32_t, 24>, std::uint32_t> factor_numbers;
    std::vector<format_detail::CollisionInstanceRow> instances;
    std::vector<format_detail::CollisionMeshRow> meshes;
    std::vector<format_detail::CollisionPieceRow> pieces;
    BitWriter arrays; ///< Each mesh's own geometry, and then its flat edges.
    std::uint64_t array_bytes = 0;
    std::uint32_t source = 0, material = 0, word = 0; ///< Of the row before.
};

/// A plain mesh, and the triangles that stand for its own so far.
struct CollisionEncoder::Target {
    static constexpr std::uint32_t unmatched = UINT32_MAX;

    std::uint32_t traits_of(std::uint32_t triangle) const {
        return std::uint32_t{mesh.material(triangle)} << 1 | (mesh.triangle(triangle).two_sided ? 1 : 0);
    }

    /// Takes all of the triangles, or none. They must have one material and the same sides.
    bool take(const DecodedTriangles& triangles, const DMat4& matrix, float tolerance) {
        const std::size_t first = matches.size();
        const bool mirrors = determinant(matrix) < 0;
        std::optional<std::uint32_t> traits;
        std::size_t matched = 0;
        for (std::size_t i = 0; i < triangles.count(); ++i) {
            const Corners corners = triangles.corners(i, matrix, mirrors);
            // Among triangles smaller than the tolerance, a neighbour may have taken this one's match.
            TriangleMatch best = {unmatched, 0, INFINITY};
            bool is_covered = !has_area(corners);
            visit_matches(mesh, corners, tolerance, [&](const TriangleMatch& match) {
                const std::uint32_t taker = takers[match.index];
                is_covered |= taker != unmatched && taker >= first;
                if (taker == unmatched &&
                    std::pair(match.distance, match.index) < std::pair(best.distance, best.index) &&
                    traits.value_or(traits_of(match.index)) == traits_of(match.index))
                    best = match;
            });
            if (best.index == unmatched && !is_covered) return give_back(first);
            if (best.index != unmatched) {
                takers[best.index] = static_cast<std::uint32_t>(matches.size());
                traits = traits_of(best.index);
                ++matched;
            }
            matches.push_back(best);
        }
        if (!traits || triangles.count() > most_stand_ins * matched) return give_back(first);
        last_traits = *traits;
        two_sided.resize(matches.size(), static_cast<std::uint8_t>(*traits & 1));
        const auto first_point = static_cast<std::uint32_t>(all.points.size());
        for (const Vec3 point : triangles.points)
            all.points.push_back(to_float(transform_point(matrix, to_double(point))));
        for (std::size_t i = 0; i < triangles.indices.size(); ++i)
            all.indices.push_back(first_point + triangles.indices[mirrors ? i - i % 3 + (3 - i % 3) % 3 : i]);
        return true;
    }

    bool give_back(std::size_t first) {
        for (; matches.size() > first; matches.pop_back())
            if (matches.back().index != unmatched) takers[matches.back().index] = unmatched;
        return false;
    }

    const TriangleMesh& mesh;
    std::vector<std::uint32_t> takers = std::vector(mesh.triangle_count(), unmatched); ///< By the mesh's triangle.
    DecodedTriangles all = {};
    std::vector<TriangleMatch> matches = {}; ///< By triangle of `all`, as is the next.
    std::vector<std::uint8_t> two_sided = {};
    std::uint32_t last_traits = 0;
};

Result<const DecodedTriangles*> CollisionEncoder::drawn(std::uint32_t chunk) {
    if (!drawn_.contains(chunk)) {
        DRFT_TRY_ASSIGN(drawn_[chunk], DecodedTriangles::of(chunks_[chunk].bits, true));
    }
    return &drawn_[chunk];
}

std::uint32_t CollisionEncoder::source_number(std::uint32_t chunk) {
    const auto [known, is_new] = source_numbers_.emplace(chunk, static_cast<std::uint32_t>(sources.size() + 1));
    if (is_new) sources.push_back(chunk);
    return known->second;
}

float CollisionEncoder::tolerance_in(const Aabb& world_bounds) const {
    return reach_ + 0x1p-21F * max_component(max(abs(world_bounds.min), abs(world_bounds.max)));
}

format_detail::MatrixReference CollisionEncoder::refer_to(Section& section, const DrawnCopy* copy) {
    if (copy == nullptr || copy->matrix() == DMat4()) return {};
    return {source_number(copy->placement_chunk), step_to(copy->placement_word, section.word)};
}

void CollisionEncoder::add_piece(Section& section, const Target& target, std::uint32_t source, const DrawnCopy* placed,
                                 std::uint32_t factor) {
    section.pieces.push_back({step_to(source, section.source), step_to(target.last_traits >> 1, section.material),
                              target.last_traits & 1, refer_to(section, placed), factor});
    ++section.meshes.back().piece_count;
}

Status CollisionEncoder::add_undrawn(Section& section, Target& target) {
    std::vector<std::uint32_t> left;
    for (std::uint32_t i = 0; i < target.takers.size(); ++i)
        if (target.takers[i] == Target::unmatched &&
            (target.matches.empty() || has_area(std::to_array(target.mesh.triangle(i).corners))))
            left.push_back(i);
    if (left.empty()) return {};
    // A corner that a drawn triangle has too goes where that one's has, so that no crack opens between them.
    const auto key_of = [](Vec3 point) { return std::bit_cast<std::array<std::uint32_t, 3>>(point); };
    std::map<std::array<std::uint32_t, 3>, Vec3> moved;
    for (const std::uint32_t i : left)
        for (const Vec3 corner : target.mesh.triangle(i).corners) moved[key_of(corner)] = corner;
    for (std::size_t i = 0; i < target.matches.size(); ++i)
        for (std::size_t k = 0; k < 3 && target.matches[i].index != Target::unmatched; ++k)
            if (const auto found = moved.find(key_of(
                    target.mesh.triangle(target.matches[i].index).corners[(k + target.matches[i].rotation) % 3]));
                found != moved.end())
                found->second = target.all.points[target.all.indices[3 * i + k]];

    std::map<std::uint32_t, std::vector<std::uint32_t>> by_traits;
    for (const std::uint32_t i : left) by_traits[target.traits_of(i)].push_back(i);
    for (const auto& [traits, triangles] : by_traits) {
        DecodedTriangles own;
        for (const std::uint32_t i : triangles)
            for (const Vec3 corner : target.mesh.triangle(i).corners) {
                own.indices.push_back(static_cast<std::uint32_t>(own.points.size()));
                own.points.push_back(moved[key_of(corner)]);
            }
        BitWriter bits;
        DRFT_TRY_ASSIGN(const std::vector<std::uint32_t> order, write_geometry(bits, own.points, own.indices, false));
        DRFT_TRY_ASSIGN(own, DecodedTriangles::of(bits.bytes(), false));
        section.arrays.append(bits);
        for (const std::uint32_t index : own.indices)
            target.all.indices.push_back(static_cast<std::uint32_t>(target.all.points.size()) + index);
        target.all.points.insert(target.all.points.end(), own.points.begin(), own.points.end());
        for (std::size_t i = 0; i < order.size(); i += 3)
            target.matches.push_back({triangles[order[i] / 3], order[i] % 3});
        target.two_sided.resize(target.matches.size(), traits & 1);
        target.last_traits = traits;
        add_piece(section, target, 0, nullptr, 0);
    }
    return {};
}

Status CollisionEncoder::add_mesh(Section& section, const TriangleMesh& mesh, const DMat4& frame,
                                  std::span<const DrawnCopy> copies) {
    section.meshes.push_back({});
    Target target = {mesh};
    const auto tolerance = static_cast<float>(tolerance_in(transform_bounds(to_float(frame), mesh.bounds())) *
                                              largest_stretch(inverse(frame)));
    for (const DrawnCopy& copy : copies) {
        DRFT_TRY_ASSIGN(const DecodedTriangles* const triangles, drawn(copy.mesh));
        const bool is_in_world = frame == DMat4();
        const DMat4 factor = is_in_world ? frame : inverse(copy.matrix()) * frame;
        if (target.take(*triangles, is_in_world ? copy.matrix() : inverse(factor), tolerance))
            add_piece(section, target, source_number(copy.mesh), is_in_world ? &copy : nullptr,
                      section.factor_number(factor));
    }
    DRFT_TRY(add_undrawn(section, target));

    DRFT_TRY_ASSIGN(const TriangleMesh built,
                    TriangleMesh::build(target.all.points, target.all.indices, {.two_sided = target.two_sided}));
    std::vector<std::uint32_t> flats;
    StandIns& own = stand_ins.emplace_back(mesh.triangle_count());
    for (std::uint32_t i = 0, next = 0; i < target.matches.size(); ++i) {
        const TriangleMatch& match = target.matches[i];
        if (match.index == Target::unmatched) continue;
        own[match.index] = {i, match.rotation};
        if (const std::uint32_t flat = convex_edges_of(built.triangle(i)) &
                                       ~turned_edges(convex_edges_of(mesh.triangle(match.index)), match.rotation))
            flats.insert(flats.end(), {i - std::exchange(next, i + 1), flat});
    }
    section.meshes.back().count = static_cast<std::uint32_t>(flats.size() / 2);
    write_rows(section.arrays, flats, 2);
    section.array_bytes +=
        BareMesh{0, static_cast<std::uint32_t>(target.all.points.size()), built.triangle_count()}.array_bytes();
    return {};
}

Result<std::uint64_t> CollisionEncoder::write_plain(BitWriter& out, const TriangleMesh& mesh, const DMat4& frame,
                                                    std::span<const DrawnCopy> copies) {
    Section section;
    DRFT_TRY(add_mesh(section, mesh, frame, copies));
    return section.write(out);
}

Result<std::vector<std::vector<DrawnCopy>>> CollisionEncoder::sort_by_instance(const TriangleMesh& mesh,
                                                                               std::span<const DrawnCopy> copies) {
    std::vector<std::vector<DrawnCopy>> sorted(mesh.instance_count());
    const Surface surface = mesh;
    const float tolerance = tolerance_in(mesh.bounds());
    for (const DrawnCopy& copy : copies) {
        DRFT_TRY_ASSIGN(const DecodedTriangles* const triangles, drawn(copy.mesh));
        const DMat4 matrix = copy.matrix();
        std::vector<std::uint32_t> instances;
        visit_matches(
            surface, triangles->corners(0, matrix, determinant(matrix) < 0), tolerance,
            [&](const TriangleMatch& match) { instances.push_back(surface.instance_of(match.index)->instance); });
        std::ranges::sort(instances);
        instances.erase(std::ranges::unique(instances).begin(), instances.end());
        for (const std::uint32_t instance : instances) sorted[instance].push_back(copy);
    }
    return sorted;
}

Result<std::uint64_t> CollisionEncoder::write_placed(BitWriter& out, const TriangleMesh& mesh,
                                                     std::span<const std::uint32_t> shared_numbers,
                                                     std::span<const std::vector<DrawnCopy>> sorted) {
    Section section;
    // An instance's matrix is a drawn placement times a factor, which all the placements of one drawn mesh share.
    std::map<std::pair<std::uint32_t, std::uint32_t>, DMat4> factors;
    std::vector<std::vector<std::uint32_t>> instances_of(mesh.prototypes().size());
    for (std::uint32_t i = 0, id = 0, number = 0; i < mesh.instance_count(); ++i) {
        const MeshInstance instance = mesh.instance(i);
        instances_of[instance.prototype].push_back(i);
        const auto copy =
            std::ranges::find_if(sorted[i], [](const DrawnCopy& each) { return each.placement != nullptr; });
        const DrawnCopy* const placed = copy != sorted[i].end() && instance.matrix != DMat4() ? &*copy : nullptr;
        DMat4 factor = instance.matrix;
        if (placed != nullptr) {
            DMat4& shared = factors[{placed->mesh, instance.prototype}];
            const DAabb box = to_double(mesh.prototypes()[instance.prototype].bounds());
            const DMat4 derived = placed->matrix() * shared;
            double error = 0;
            for (unsigned corner = 0; corner < 8; ++corner)
                error = std::max(error, max_component(abs(transform_point(derived, corner_of(box, corner)) -
                                                          transform_point(instance.matrix, corner_of(box, corner)))));
            if (!(error <= tolerance_in(mesh.bounds()) - reach_) || !TriangleMesh::can_place(derived))
                shared = inverse(placed->matrix()) * instance.matrix;
            factor = shared;
        }
        section.instances.push_back({instance.prototype, step_to(instance.id, id), step_to(instance.copy, number),
                                     refer_to(section, placed), section.factor_number(factor)});
    }
    for (std::uint32_t i = 0; i < mesh.prototypes().size(); ++i) {
        const TriangleMesh& prototype = mesh.prototypes()[i];
        if (shared_numbers[i] != BareMesh::not_shared) {
            section.meshes.push_back({shared_numbers[i] + 1, 0, most_stand_ins * prototype.triangle_count()});
            stand_ins.emplace_back();
            continue;
        }
        const std::uint32_t best = best_instance(mesh, instances_of[i], sorted);
        DRFT_TRY(add_mesh(section, prototype, mesh.instance(best).matrix, sorted[best]));
    }
    return section.write(out);
}

} // namespace drft::bake_detail
