// L D L^T of an articulation with loops. Each joint is coupled only to those shortly before it, so the matrix is kept
// as a skyline: each row from its first non-zero to the diagonal, which factoring never leaves.

#include "physics/articulation/spatial.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

/// Indexed by column.
struct SkylineRow {
    SkylineRow(std::span<double> entries, const LinearSystem::Row& row)
        : first(entries.data() + row.start), first_column(row.first_column) {}
    double& operator[](std::uint32_t column) const { return first[column - first_column]; }

    double* first;
    std::uint32_t first_column;
};

void factor_row(const LinearSystem& system, const LinearSystem::Member& member, std::uint32_t i) {
    const std::span<LinearSystem::Row> rows = system.rows;
    LinearSystem::Row& row = rows[i];
    const SkylineRow given(system.matrix, row), own(system.factor, row);
    std::uint32_t start = row.first_column;
    for (std::uint32_t j = row.first_column; j < i; ++j) {
        double sum = 0;
        if (rows[j].free) {
            const SkylineRow other(system.factor, rows[j]);
            sum = given[j];
            for (std::uint32_t k = std::max(start, other.first_column); k < j; ++k) sum -= own[k] * other[k];
        }
        own[j] = sum;
        if (sum == 0 && start == j) ++start;
    }
    double pivot = given[i];
    for (std::uint32_t j = row.first_column; j < i; ++j) {
        const double scaled = own[j] * rows[j].inverse_pivot;
        pivot -= scaled * own[j];
        own[j] = scaled;
    }
    system.take_pivot(member, row, pivot, given[i]);
}

} // namespace

void assemble_skyline(const LinearSystem& system) {
    for (const LinearSystem::Member& member : system.members)
        for (LinearSystem::Row& row : member.rows.of(system.rows))
            for (std::size_t side = 0; side < 2; ++side)
                row.responses[side] =
                    response_of(system.dynamics[system.links[member.links[side]].body], row.jacobians[side]);
    std::ranges::fill(system.matrix, 0.0);
    for (const auto [later, earlier] : system.couplings) {
        const IndexRange own = system.members[later / 2].rows, others = system.members[earlier / 2].rows;
        for (std::uint32_t i = own.begin; i < own.end; ++i) {
            const Spatial response = system.rows[i].responses[later % 2];
            const SkylineRow entries(system.matrix, system.rows[i]);
            for (std::uint32_t j = others.begin; j < others.end && j <= i; ++j)
                entries[j] += dot(response, system.rows[j].jacobians[earlier % 2]);
        }
    }
}

void factor_skyline(const LinearSystem& system, std::uint32_t first) {
    for (const LinearSystem::Member& member : system.members) {
        for (std::uint32_t i = std::max(first, member.rows.begin); i < member.rows.end; ++i) {
            LinearSystem::Row& row = system.rows[i];
            row.factored_free = row.free;
            // A row that is held gets no pivot, which leaves it out.
            row.inverse_pivot = row.compliance = 0;
            if (row.free) factor_row(system, member, i);
        }
    }
}

void solve_skyline(const LinearSystem& system) {
    const std::span<LinearSystem::Row> rows = system.rows;
    for (const LinearSystem::Member& member : system.members) {
        const Spatial a = system.links[member.links[0]].velocity, b = system.links[member.links[1]].velocity;
        for (std::uint32_t i = member.rows.begin; i < member.rows.end; ++i) {
            LinearSystem::Row& row = rows[i];
            if (!row.free) continue;
            double sum = row.change - dot(row.jacobians, a, b);
            const SkylineRow lower(system.factor, row);
            for (std::uint32_t j = row.first_column; j < i; ++j) sum -= lower[j] * rows[j].change;
            row.change = sum;
        }
    }
    for (LinearSystem::Row& row : rows) row.change *= row.inverse_pivot;
    for (std::size_t k = system.members.size(); k-- > 0;) {
        const LinearSystem::Member& member = system.members[k];
        for (std::uint32_t i = member.rows.end; i-- > member.rows.begin;) {
            const LinearSystem::Row& row = rows[i];
            if (!row.free) continue;
            const SkylineRow lower(system.factor, row);
            for (std::uint32_t j = row.first_column; j < i; ++j) rows[j].change -= lower[j] * row.change;
            push(system, member, row, row.change);
        }
    }
}

} // namespace drft::physics_detail
