// Islands are the connected components of the polygons. What would join two is found by trial: the tiles where they
// come near each other are built again for a smaller or more agile agent, and points of both are looked up there.

#include "bake/navigation/islands.hpp"

#include "base/internal/elementary.hpp"
#include "base/internal/try.hpp"
#include "import/internal/disjoint_sets.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace drft::bake_detail {
namespace {

/// Islands after the largest that are tried, and the least share of its area that makes one worth it.
constexpr std::uint32_t most_candidates = 4;
constexpr double least_candidate_share = 0.02;
/// These keep a trial to a fraction of a second.
constexpr std::size_t most_trial_tiles = 32, most_probes_per_tile = 8;

struct AgentChange {
    const char* flag;
    double BakeAgent::*field;
    double factors[3]; ///< The mildest first.
    double unit = 1;   ///< Of the flag.

    /// To two digits, as it will be printed.
    BakeAgent applied(BakeAgent agent, std::size_t strength) const {
        const double wanted = (agent.*field > 0 ? agent.*field : agent.radius / 2) * factors[strength] / unit;
        double digit = 1e-6;
        while (100 * digit <= wanted) digit *= 10;
        agent.*field = std::round(wanted / digit) * digit * unit;
        return agent;
    }
};

constexpr AgentChange agent_changes[] = {{"--agent-step", &BakeAgent::step, {1.45, 2, 3}},
                                         {"--agent-radius", &BakeAgent::radius, {0.72, 0.57, 0.43}},
                                         {"--agent-height", &BakeAgent::height, {0.85, 0.74, 0.63}},
                                         {"--agent-slope", &BakeAgent::slope, {1.12, 1.33, 1.55}, pi / 180}};

bool is_possible(const BakeAgent& agent) {
    return agent.step < agent.height && agent.slope < 1.5;
}

using TileKey = std::pair<std::int32_t, std::int32_t>; ///< z, then x.

bool holds_point(const NavigationTile& tile, const NavigationTile::Polygon& polygon, DVec3 point, double reach) {
    return std::ranges::any_of(polygon.triangles.of(std::span(tile.triangles)), [&](const auto& triangle) {
        const DVec3 a = to_double(tile.points[triangle.x]) - point, b = to_double(tile.points[triangle.y]) - point,
                    c = to_double(tile.points[triangle.z]) - point;
        const DVec3 areas = {cross(b, c).y, cross(c, a).y, cross(a, b).y},
                    weights = areas / (areas.x + areas.y + areas.z);
        return weights.x >= 0 && weights.y >= 0 && weights.z >= 0 && std::fabs(dot(weights, {a.y, b.y, c.y})) <= reach;
    });
}

class JoiningTrial {
public:
    JoiningTrial(BakeContext& context, const Ground& ground, const BakeAgent& agent,
                 std::span<const NavigationTile> tiles, const Islands& islands)
        : context_(context), ground_(ground), width_(VoxelConfig(agent).tile_width()), reach_(agent.height / 4) {
        choose_tiles(tiles, islands);
        for (std::size_t i = 0; i < tiles.size(); ++i)
            if (chosen_.contains({tiles[i].z, tiles[i].x})) add_probes(tiles[i], islands.of_polygons[i]);
    }

    /// The first candidate that this agent can reach from the largest island, or 0.
    Result<std::uint32_t> joined_for(const BakeAgent& agent) const {
        if (chosen_.empty() || !is_possible(agent)) return 0U;
        const VoxelConfig config(agent);
        const auto tile_at = [&](double at) { return static_cast<std::int32_t>(std::floor(at / config.tile_width())); };
        std::map<TileKey, std::size_t> places;
        for (const auto& [row, column] : chosen_)
            for (std::int32_t z = tile_at((row + 0.01) * width_); z <= tile_at((row + 0.99) * width_); ++z)
                for (std::int32_t x = tile_at((column + 0.01) * width_); x <= tile_at((column + 0.99) * width_); ++x)
                    places[{z, x}] = 0;
        std::vector<NavigationTile> tiles;
        for (auto& [key, place] : places) {
            place = tiles.size();
            tiles.push_back({key.second, key.first});
        }
        DRFT_TRY(context_.for_each("navigation's islands", tiles.size(), [&](std::size_t i) {
            // A tile that Recast cannot make for this agent joins nothing.
            if (!build_tile(ground_, config, tiles[i])) tiles[i] = {tiles[i].x, tiles[i].z};
            return Status();
        }));
        const std::uint32_t portal_count = stitch_tiles(tiles, config);
        const Islands islands(tiles, portal_count);
        std::set<std::pair<std::uint32_t, std::uint32_t>> found; // A probe's old island, and its new one.
        for (const auto& [island, point] : probes_) {
            const auto place = places.find({tile_at(point.z), tile_at(point.x)});
            if (place == places.end()) continue;
            const NavigationTile& tile = tiles[place->second];
            for (std::size_t i = 0; i < tile.polygons.size(); ++i)
                if (holds_point(tile, tile.polygons[i], point, reach_))
                    found.emplace(island, islands.of_polygons[place->second][i]);
        }
        for (const auto& [before, after] : found)
            if (before != 0 && found.contains({0, after})) return before;
        return 0U;
    }

private:
    /// Those that have both the largest island and a candidate in them or beside them, the better candidates' first.
    void choose_tiles(std::span<const NavigationTile> tiles, const Islands& islands) {
        while (candidates_ < most_candidates && candidates_ + 1 < islands.shares.size() &&
               islands.shares[candidates_ + 1] >= least_candidate_share * islands.shares[0])
            ++candidates_;
        std::map<TileKey, unsigned> nearby; // A bit for each island.
        for (std::size_t i = 0; candidates_ > 0 && i < tiles.size(); ++i) {
            unsigned present = 0;
            for (const std::uint32_t island : islands.of_polygons[i])
                present |= island <= candidates_ ? 1U << island : 0;
            for (int k = 0; k < 9; ++k) nearby[{tiles[i].z + k / 3 - 1, tiles[i].x + k % 3 - 1}] |= present;
        }
        for (std::uint32_t island = 1; island <= candidates_; ++island)
            for (const NavigationTile& tile : tiles)
                if (const unsigned both = 1 | 1U << island;
                    (nearby[{tile.z, tile.x}] & both) == both && chosen_.size() < most_trial_tiles)
                    chosen_.emplace(tile.z, tile.x);
    }

    void add_probes(const NavigationTile& tile, std::span<const std::uint32_t> islands) {
        std::size_t counts[most_candidates + 1] = {};
        for (std::size_t i = 0; i < islands.size(); ++i) {
            if (islands[i] > candidates_ || tile.polygons[i].triangles.count == 0 ||
                ++counts[islands[i]] > most_probes_per_tile)
                continue;
            const auto [a, b, c] = tile.triangles[tile.polygons[i].triangles.first];
            probes_.emplace_back(islands[i], to_double(tile.points[a] + tile.points[b] + tile.points[c]) / 3.0);
        }
    }

    BakeContext& context_;
    const Ground& ground_;
    double width_, reach_;
    std::uint32_t candidates_ = 0;
    std::set<TileKey> chosen_;
    std::vector<std::pair<std::uint32_t, DVec3>> probes_; ///< Points on the ground, with their islands.
};

} // namespace

Islands::Islands(std::span<const NavigationTile> tiles, std::uint32_t portal_count) {
    std::vector<const NavigationTile::Polygon*> polygons;
    for (const NavigationTile& tile : tiles)
        for (const NavigationTile::Polygon& polygon : tile.polygons) polygons.push_back(&polygon);
    // The portals are numbered after the polygons, so that each set goes by a polygon.
    const auto count = static_cast<std::uint32_t>(polygons.size());
    import_detail::DisjointSets sets(std::size_t{count} + portal_count);
    for (std::uint32_t i = 0; i < count; ++i)
        for (const NavigationCorner& corner : polygons[i]->corners)
            if (corner.portal != no_ordinal) sets.join(i, count + corner.portal);
    std::vector<std::int64_t> areas(count);
    std::vector<std::uint32_t> roots, ranks(count);
    std::int64_t total = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
        const std::int64_t area = twice_area(polygons[i]->corners);
        areas[sets.find(i)] += area;
        total += area;
        if (sets.find(i) == i) roots.push_back(i);
    }
    std::ranges::stable_sort(roots, std::greater(), [&](std::uint32_t root) { return areas[root]; });
    for (const std::uint32_t root : roots) {
        ranks[root] = static_cast<std::uint32_t>(shares.size());
        shares.push_back(static_cast<double>(areas[root]) / static_cast<double>(total));
    }
    for (std::uint32_t next = 0; const NavigationTile& tile : tiles)
        for (std::uint32_t& island : of_polygons.emplace_back(tile.polygons.size())) island = ranks[sets.find(next++)];
}

Status suggest_joining(BakeContext& context, const Ground& ground, const BakeAgent& agent,
                       std::span<const NavigationTile> tiles, const Islands& islands) {
    const JoiningTrial trial(context, ground, agent, tiles, islands);
    // Most islands are roofs, which one trial with every change rules out.
    BakeAgent boldest = agent;
    for (const AgentChange& change : agent_changes) boldest = change.applied(boldest, 2);
    boldest.step = std::min(boldest.step, 0.9 * boldest.height);
    boldest.slope = std::min(boldest.slope, 1.4);
    DRFT_TRY_ASSIGN(const std::uint32_t best, trial.joined_for(boldest));
    for (std::size_t strength = 0; best != 0 && strength < 3; ++strength)
        for (const AgentChange& change : agent_changes) {
            const BakeAgent changed = change.applied(agent, strength);
            DRFT_TRY_ASSIGN(const std::uint32_t joined, trial.joined_for(changed));
            if (joined == 0) continue;
            context.note(
                SceneNoteKind::choice,
                "%s %g would join the largest island of the navigation mesh (%.0f%% of its area) to another (%.0f%%)",
                change.flag, changed.*change.field / change.unit, 100 * islands.shares[0],
                100 * islands.shares[joined]);
            return {};
        }
    return {};
}

} // namespace drft::bake_detail
