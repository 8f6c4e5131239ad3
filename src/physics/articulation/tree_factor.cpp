// L D L^T of a tree of joints in linear time, with no matrix: the articulated-body method, in inverse inertias.
//
// Joints are taken from the leaves inward. Each link keeps W, its 6 x 6 inverse inertia while the rows so far are held,
// which starts as its own. A row with Jacobian j has the response u = W j, less its share of the responses of its
// joint's earlier rows, and the pivot d = j.u. Holding it leaves W - u u^T / d. In a tree only one of a joint's links
// is met again, so W never couples two links. The entry of L for a later row i is then j_i.u / d.

#include "physics/articulation/spatial.hpp"

namespace drft::physics_detail {

namespace {

using Row = LinearSystem::Row;
using Member = LinearSystem::Member;

DRFT_INLINE Spatial times(const SpatialMatrix& matrix, const SpatialVector& jacobian, bool is_angular) {
    const SpatialVector* columns = matrix.columns;
    const double* j = jacobian.v;
    const Spatial angular = (columns[3] * j[3] + columns[4] * j[4]) + columns[5] * j[5];
    return is_angular ? angular : angular + ((columns[0] * j[0] + columns[1] * j[1]) + columns[2] * j[2]);
}

SpatialMatrix inverse_inertia_of(const Dynamics& body) {
    const double m = body.inverse_mass;
    const DVec3 d = to_double(body.diagonal), p = to_double(body.products);
    return {{{{m, 0, 0, 0, 0, 0}},
             {{0, m, 0, 0, 0, 0}},
             {{0, 0, m, 0, 0, 0}},
             {{0, 0, 0, d.x, p.x, p.y}},
             {{0, 0, 0, p.x, d.y, p.z}},
             {{0, 0, 0, p.y, p.z, d.z}}}};
}

/// The diagonal of a body's own inverse inertia, which bounds what rounding leaves in W.
SpatialVector diagonal_of(const Dynamics& body) {
    return spatial_of(to_double(Vec3{body.inverse_mass, body.inverse_mass, body.inverse_mass}),
                      to_double(body.diagonal));
}

void factor_joint(const LinearSystem& system, const Member& member) {
    LinearSystem::Link &a = system.links[member.links[0]], &b = system.links[member.links[1]];
    const SpatialVector diagonals[2] = {diagonal_of(system.dynamics[a.body]), diagonal_of(system.dynamics[b.body])};
    const Row* held[JointLayout::max_rows + JointDefinition::dofs];
    std::size_t held_count = 0;
    for (Row& row : member.rows.of(system.rows)) {
        row.factored_free = row.free;
        row.inverse_pivot = row.compliance = 0;
        if (!row.free) continue;
        const Spatial given_a = times(a.inverse_inertia, row.jacobians[0], row.is_angular()),
                      given_b = times(b.inverse_inertia, row.jacobians[1], row.is_angular());
        Spatial of_a = given_a, of_b = given_b;
        for (const Row* earlier : std::span(held, held_count)) {
            const double share = dot(earlier->responses, row.jacobians[0], row.jacobians[1]) * earlier->inverse_pivot;
            of_a = of_a - earlier->responses[0] * share;
            of_b = of_b - earlier->responses[1] * share;
        }
        row.responses[0] = of_a;
        row.responses[1] = of_b;
        const auto squared = [](const Spatial& x) { return Spatial(x.a * x.a, x.b * x.b, x.c * x.c); };
        system.take_pivot(member, row, dot(row.jacobians, of_a, of_b),
                          dot(diagonals, squared(row.jacobians[0]), squared(row.jacobians[1])));
        if (!row.redundant) held[held_count++] = &row;
    }
    if (!member.continues[0] && !member.continues[1]) return;
    const std::size_t side = member.continues[0] ? 0 : 1;
    SpatialMatrix& inverse = (side == 0 ? a : b).inverse_inertia;
    for (const Row* row : std::span(held, held_count)) {
        const Spatial scaled = row->responses[side] * row->inverse_pivot;
        DRFT_UNROLL
        for (std::size_t i = 0; i < 6; ++i)
            inverse.columns[i] = inverse.columns[i] - scaled * row->responses[side].v[i];
    }
}

} // namespace

void factor_tree(const LinearSystem& system) {
    for (LinearSystem::Link& link : system.links) link.inverse_inertia = inverse_inertia_of(system.dynamics[link.body]);
    for (const Member& member : system.members) factor_joint(system, member);
}

void solve_tree(const LinearSystem& system) {
    for (LinearSystem::Link& link : system.links) link.partial = link.velocity;
    for (const Member& member : system.members) {
        SpatialVector &first = system.links[member.links[0]].partial, &second = system.links[member.links[1]].partial;
        Spatial a = first, b = second;
        for (Row& row : member.rows.of(system.rows)) {
            if (!row.free) continue;
            row.change = (row.change - dot(row.jacobians, a, b)) * row.inverse_pivot;
            a = a + row.responses[0] * row.change;
            b = b + row.responses[1] * row.change;
        }
        first = a;
        second = b;
    }
    for (std::size_t i = system.members.size(); i-- > 0;) {
        const Member& member = system.members[i];
        SpatialVector &first = system.links[member.links[0]].impulse, &second = system.links[member.links[1]].impulse;
        Spatial a = first, b = second;
        for (std::uint32_t j = member.rows.end; j-- > member.rows.begin;) {
            Row& row = system.rows[j];
            if (!row.free) continue;
            row.change -= dot(row.responses, a, b) * row.inverse_pivot;
            a = a + row.jacobians[0] * row.change;
            b = b + row.jacobians[1] * row.change;
        }
        first = a;
        second = b;
    }
}

} // namespace drft::physics_detail
