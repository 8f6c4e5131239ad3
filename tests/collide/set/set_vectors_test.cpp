// DriftEngine's recorded answers for collider sets, sweeps, segments and ejection.

#include <drft/collide/sweep.hpp>

#include "support/check.hpp"
#include "support/folders.hpp"

#include <nlohmann/json.hpp>

#include <map>

namespace drft::test {
namespace {

using Json = nlohmann::json;
using Slots = std::vector<std::uint32_t>;

Json load(const std::string& name) {
    return Json::parse(read_file(data_path("conformance/collision/" + name)));
}

DVec3 vector_of(const Json& numbers, std::size_t first = 0) {
    return {numbers.at(first), numbers.at(first + 1), numbers.at(first + 2)};
}

ConvexShape shape_of(const Json& shape) {
    const std::string type = shape.at("type");
    const double radius = shape.value("radius", 0.0), half_height = shape.value("halfHeight", 0.0);
    if (type == "box") return must(ConvexShape::box(to_float(vector_of(shape.at("half")))));
    if (type == "sphere") return must(ConvexShape::sphere(radius));
    if (type == "capsule") return must(ConvexShape::capsule(radius, half_height));
    if (type == "cylinder") {
        const DVec3 middle = shape.contains("centre") ? vector_of(shape.at("centre")) : DVec3{};
        const DVec3 half = {0, static_cast<float>(half_height), 0};
        return must(ConvexShape::cylinder_between(to_float(middle - half), to_float(middle + half), radius));
    }
    std::vector<Vec3> points;
    for (std::size_t i = 0; i < shape.at("points").size(); i += 3)
        points.push_back(to_float(vector_of(shape.at("points"), i)));
    return must(ConvexShape::hull(points, radius));
}

Collider collider_of(const Json& collider) {
    if (collider.is_null()) return {};
    if (collider.is_array()) return Aabb{to_float(vector_of(collider)), to_float(vector_of(collider, 3))};
    if (collider.at("type") != "boxCollider") return shape_of(collider);
    return must(box_collider(vector_of(collider.at("centre")), vector_of(collider.at("half"))));
}

std::vector<Collider> colliders_of(const Json& list, bool reversed = false) {
    std::vector<Collider> colliders;
    for (const Json& collider : list) colliders.push_back(collider_of(collider));
    if (reversed) std::reverse(colliders.begin(), colliders.end());
    return colliders;
}

/// A body with the parts that it borrows.
struct Body : SweptBody {
    explicit Body(const Json& body) {
        position = vector_of(body.at("at"));
        half_extents = vector_of(body.at("half"));
        if (body.contains("up")) up = vector_of(body.at("up"));
        if (body.contains("fwd")) forward = vector_of(body.at("fwd"));
        if (body.contains("shape")) shape = shape_of(body.at("shape"));
        pivot_y = body.value("pivotY", 0.0);
        for (const Json& part : body.value("parts", Json::array()))
            owned_parts.push_back({shape_of(part.at("shape")), vector_of(part.at("offset"))});
        parts = owned_parts;
    }

    double move(const ColliderSet& set, const Json& step) {
        return must(move_axis(*this, set, static_cast<Axis>(step.at("axis").get<int>()), step.at("delta")));
    }

    std::vector<SweptPart> owned_parts;
};

double distance(DVec3 ours, const Json& expected) {
    return max_component(abs(ours - vector_of(expected)));
}

void run_step(std::map<std::string, ColliderSet>& sets, const Json& step) {
    const std::string op = step.at("op"), name = step.at("set");
    if (op == "create") sets.insert_or_assign(name, must(ColliderSet::create(colliders_of(step.at("colliders")))));
    ColliderSet& set = sets.at(name);
    if (op == "query") {
        Slots found(set.capacity());
        found.resize(set.query({vector_of(step.at("box")), vector_of(step.at("box"), 3)}, found));
        std::sort(found.begin(), found.end());
        EXPECT_EQ(found, step.at("overlaps").get<Slots>());
        return;
    }
    const bool refused = step.value("refused", false);
    // DriftEngine will not absorb a set with another cell size. Ours have none.
    if (refused && op == "absorb" && step.at("source") != name) return;
    if (op == "remove") {
        EXPECT_EQ(!set.remove(ColliderGroup{step.at("group").get<std::uint64_t>()}), refused);
    } else if (op == "inspect") {
        Slots dead;
        for (std::uint32_t slot = 0; slot < set.capacity(); ++slot)
            if (!set.is_live(slot)) dead.push_back(slot);
        EXPECT_EQ(dead, step.at("dead").get<Slots>());
    } else if (op != "create") {
        const auto group =
            op == "add" ? set.add(colliders_of(step.at("colliders"))) : set.absorb(sets.at(step.at("source")));
        ASSERT_EQ(!group, refused);
        if (group) {
            EXPECT_EQ(static_cast<std::uint64_t>(*group), step.at("group").get<std::uint64_t>());
            Slots slots(set.slots(*group).begin(), set.slots(*group).end());
            std::erase(slots, no_slot);
            EXPECT_EQ(slots, step.at("slots").get<Slots>());
        }
    }
    EXPECT_EQ(set.count(), step.at("count").get<std::uint32_t>());
    EXPECT_EQ(set.capacity(), step.at("capacity").get<std::uint32_t>());
    EXPECT_EQ(set.fingerprint(), std::stoull(step.at("fingerprint").get<std::string>(), nullptr, 16));
    EXPECT_EQ(set.audit(), 0U);
}

TEST(SetVectors, Scripts) {
    DRFT_NEEDS_TEST_DATA();
    const Json scripts = load("collider_sets.json").at("scripts");
    ASSERT_EQ(scripts.size(), 9U);
    for (const Json& script : scripts) {
        std::map<std::string, ColliderSet> sets;
        int number = 0;
        for (const Json& step : script.at("steps")) {
            SCOPED_TRACE(script.at("name").get<std::string>() + ", step " + std::to_string(number++));
            run_step(sets, step);
        }
    }
}

void run_scenario(const Json& scenario, bool reversed) {
    SCOPED_TRACE(scenario.at("name").get<std::string>());
    const ColliderSet set = must(ColliderSet::create(colliders_of(scenario.at("colliders"), reversed)));
    Body body(scenario.at("body"));
    for (const Json& move : scenario.at("moves")) {
        SCOPED_TRACE(move.dump());
        const SweptBody before = body;
        EXPECT_NEAR(body.move(set, move), move.at("moved").get<double>(), 1e-5);
        if (move.contains("normal"))
            EXPECT_LT(distance(to_double(body.contact_normal), move.at("normal")), 1e-3);
        else
            EXPECT_EQ(body.contact_normal, before.contact_normal);
        EXPECT_EQ(body.contact_support, move.value("support", before.contact_support));
        if (!move.contains("support")) continue;
        const Json rim = move.value("rim", Json{0, 0});
        EXPECT_LT(distance(to_double(body.contact_rim), {rim.at(0), 0, rim.at(1)}), 1e-3);
    }
    EXPECT_LT(distance(body.position, scenario.at("end")), 1e-5);
}

TEST(SetVectors, SweepScenariosInEitherOrder) {
    DRFT_NEEDS_TEST_DATA();
    const Json cases = load("sweep_scenarios.json").at("cases");
    ASSERT_EQ(cases.size(), 60U);
    for (const Json& scenario : cases)
        if (!scenario.value("limit", false))
            for (const bool reversed : {false, true}) run_scenario(scenario, reversed);
}

TEST(SetVectors, TheWalkInEitherOrder) {
    DRFT_NEEDS_TEST_DATA();
    const Json walk = load("sweep_scenarios.json").at("walk");
    for (const bool reversed : {false, true}) {
        const ColliderSet set = must(ColliderSet::create(colliders_of(walk.at("colliders"), reversed)));
        Body body(walk.at("body"));
        for (std::size_t tick = 0; tick < 600; ++tick) {
            must(move_axis(body, set, Axis::x, 0.05));
            must(move_axis(body, set, Axis::z, tick % 120 < 60 ? 0.01 : -0.01));
            must(move_axis(body, set, Axis::y, -0.02));
            if (tick % 30 != 29) continue;
            EXPECT_LT(distance(body.position, walk.at("every30").at(tick / 30)), 1e-5) << tick;
        }
    }
}

TEST(SetVectors, EveryPairStopsAtTheTrueGap) {
    DRFT_NEEDS_TEST_DATA();
    const Json cases = load("sweep_pairs.json").at("cases");
    ASSERT_EQ(cases.size(), 336U);
    for (const Json& pair : cases) {
        SCOPED_TRACE(pair.dump());
        const ColliderSet set = must(ColliderSet::create(colliders_of(Json::array({pair.at("collider")}))));
        Body body(pair.at("body"));
        const bool exact = pair.at("class") == "exact";
        EXPECT_NEAR(body.move(set, pair), pair.at(exact ? "moved" : "ideal").get<double>(), 1e-5);
        if (!exact || !pair.contains("normal")) continue;
        EXPECT_LT(distance(to_double(body.contact_normal), pair.at("normal")), 1e-3);
    }
}

TEST(SetVectors, Segments) {
    DRFT_NEEDS_TEST_DATA();
    int checked = 0;
    const Json cases = load("segments.json").at("cases");
    for (const Json& scene : cases) {
        if (scene.value("limit", false)) continue;
        const ColliderSet set = must(ColliderSet::create(colliders_of(scene.at("colliders"))));
        for (const Json& segment : scene.at("segments")) {
            if (segment.value("limit", false)) continue;
            const double fraction = must(segment_hit(vector_of(segment.at("origin")), vector_of(segment.at("delta")),
                                                     set, segment.at("radius")));
            EXPECT_NEAR(fraction, segment.at("fraction").get<double>(), 1e-6) << segment.dump();
            ++checked;
        }
    }
    EXPECT_GT(checked, 90);
}

TEST(SetVectors, Ejections) {
    DRFT_NEEDS_TEST_DATA();
    const Json cases = load("eject.json").at("cases");
    ASSERT_EQ(cases.size(), 35U);
    for (const Json& scene : cases) {
        if (scene.value("limit", false)) continue;
        SCOPED_TRACE(scene.at("name").get<std::string>());
        const ColliderSet set = must(ColliderSet::create(colliders_of(scene.at("colliders"))));
        Body body(scene.at("body"));
        EXPECT_EQ(must(eject_from_solid(body, set)), scene.at("ejected").get<bool>());
        EXPECT_LT(distance(body.position, scene.at("end")), 1e-6);
    }
}

} // namespace
} // namespace drft::test
