#include "tests/bake/physics/stage.hpp"

#include <cmath>
#include <numbers>

namespace drft::test {
namespace {

const std::string floor_node = R"({"name": "floor", PHYSICS "collider": {"geometry": {"shape": 2}}}}},)";

/// A unit cube of 2 kg at the origin that is joined to the world there.
Scene jointed(const std::string& joint, const std::string& motion = "") {
    return authored(R"({"name": "anchor", PHYSICS "joint": {"connectedNode": 1, "joint": 0}}}},
        {"name": "cube", PHYSICS "motion": {"mass": 2)" +
                        motion + R"(}, "collider": {"geometry": {"shape": 0}}}}})",
                    R"("physicsJoints": [{)" + joint + "}]");
}

double angle_of(Quat rotation) {
    return 2 * std::atan2(length(Vec3{rotation.x, rotation.y, rotation.z}), std::abs(rotation.w));
}

TEST(AuthoredPhysics, MotionsAreInTheirNodesSpace) {
    // A quarter turn about Y takes the node's X to the world's -Z.
    Stage stage(authored(R"({"name": "parent", "translation": [1, 2, 3], "rotation": [0, 0.70710678, 0, 0.70710678],
            "children": [1]},
        {"name": "ball", "translation": [1, 0, 0], "scale": [2, 2, 2], PHYSICS "collider": {"geometry": {"shape": 1}},
            "motion": {"linearVelocity": [3, 0, 0], "angularVelocity": [1, 0, 0], "gravityFactor": 0.5}}}},
        {"name": "barge", "translation": [9, 0, 0], PHYSICS
            "motion": {"isKinematic": true, "linearVelocity": [0, 0, 1]}}}})"));
    EXPECT_NEAR(stage.state("ball").mass, 4000 * std::numbers::pi / 3, 0.1);
    stage.run(60);
    EXPECT_TRUE(is_near(stage.position("ball"), {1, 2 - 9.81 / 4, -1}, 0.02));
    EXPECT_TRUE(is_near(stage.state("ball").angular_velocity, {0, 0, -1}, 1e-4));
    EXPECT_TRUE(is_near(stage.position("barge"), {9, 0, 1}, 1e-4));
    EXPECT_TRUE(stage.baked.has_note(SceneNoteKind::choice, "its colliders are drawn"));
}

TEST(AuthoredPhysics, MassCentreAndInertiaAreAsGivenAndZeroIsInfinite) {
    Stage stage(authored(R"({"name": "top", "scale": [2, 2, 2], PHYSICS "collider": {"geometry": {"shape": 0}},
            "motion": {"mass": 5, "centerOfMass": [0, 0.25, 0], "inertiaDiagonal": [2, 3, 4],
                       "inertiaOrientation": [0, 0, 0.70710678, 0.70710678]}}}},
        {"name": "wheel", "translation": [9, 0, 0], PHYSICS "collider": {"geometry": {"shape": 0}},
            "motion": {"mass": 0, "inertiaDiagonal": [0, 2, 0]}}}},
        {"name": "leaning", "translation": [-9, 0, 0], "rotation": [0, 0, 0.38268343, 0.92387953], PHYSICS
            "collider": {"geometry": {"shape": 0}}, "motion": {"mass": 1, "inertiaDiagonal": [2, 0, 0]}}}})"));
    EXPECT_TRUE(is_near(stage.state("top").centre_of_mass, {0, 0.5, 0}));
    EXPECT_FLOAT_EQ(stage.state("top").mass, 5);
    for (const char* name : {"top", "wheel", "leaning"})
        must(stage.world.apply_angular_impulse(stage.bodies.body_of(stage.node(name)), {6, 0, 0}));
    must(stage.world.apply_angular_impulse(stage.bodies.body_of(stage.node("wheel")), {0, 6, 0}));
    EXPECT_TRUE(is_near(stage.state("top").angular_velocity, {2, 0, 0}, 1e-4));
    EXPECT_TRUE(is_near(stage.state("leaning").angular_velocity, {1.5, 1.5, 0}, 1e-3));
    stage.run(30);
    EXPECT_TRUE(is_near(stage.state("wheel").angular_velocity, {0, 3, 0}, 1e-4));
    EXPECT_TRUE(is_near(stage.position("wheel"), {9, 0, 0}));
}

TEST(AuthoredPhysics, ShapesTakeTheirNodesScaleAndAHitNamesTheNode) {
    Stage stage(authored(floor_node + R"(
        {"name": "box", "translation": [0, 3, 0], "scale": [1, -2, 3], PHYSICS "motion": {},
            "collider": {"geometry": {"shape": 0}}}}},
        {"name": "egg", "translation": [5, 1, 0], "scale": [1, 2, 1], PHYSICS "collider": {"geometry": {"shape": 1}}}}},
        {"name": "cone", "translation": [10, 3, 0], PHYSICS "motion": {}, "collider": {"geometry": {"shape": 3}}}}},
        {"name": "pill", "translation": [15, 1, 0], PHYSICS "collider": {"geometry": {"shape": 4}}}}},
        {"name": "off", "translation": [20, 1, 0], "scale": [0, 0, 0], PHYSICS "collider": {"geometry": {"shape": 0}}}}},
        {"name": "cart", "translation": [25, 0.5, 0], "children": [7], PHYSICS "motion": {},
            "collider": {"geometry": {"shape": 0}}}}},
        {"name": "trailer", "translation": [2, 0, 0], PHYSICS "collider": {"geometry": {"shape": 0}}}}})",
                         "",
                         R"(, {"type": "cylinder", "cylinder": {"height": 2, "radiusBottom": 1, "radiusTop": 0}},
             {"type": "capsule", "capsule": {"height": 1, "radiusBottom": 0.5, "radiusTop": 0.25}})"));
    stage.run(120);
    EXPECT_NEAR(stage.position("box").y, 1, 0.01);
    EXPECT_NEAR(stage.state("box").mass, 6000, 0.1);
    EXPECT_NEAR(stage.position("cone").y, 1, 0.01);
    EXPECT_NEAR(stage.state("cone").centre_of_mass.y, 0.5, 0.01);
    const auto top_at = [&](double x) { return stage.world.cast_ray({{x, 9, 0}, {0, -9, 0}}).value().position.y; };
    EXPECT_NEAR(top_at(5), 2, 0.03);
    EXPECT_NEAR(top_at(15), 1.75, 1e-3);
    EXPECT_EQ(stage.under(20, 0), "floor");
    EXPECT_EQ(stage.under(25, 0), "cart");
    EXPECT_EQ(stage.under(27, 0), "trailer");
    EXPECT_TRUE(stage.baked.has_note(SceneNoteKind::dropped, "endless plane"));
}

TEST(AuthoredPhysics, AConcaveMeshFallsAsHullsAndKeepsItsHollow) {
    Scene scene = authored(floor_node + R"({"name": "table", "translation": [0, 1, 0], PHYSICS "motion": {}}}},
        {"name": "ball", "translation": [0, 0.5, 0], PHYSICS "motion": {}, "collider": {"geometry": {"shape": 1}}}}})");
    scene.meshes = {{.primitives = {boxes(
                         {{{-2, 2, -2}, {2, 2.5F, 2}}, {{-2, 0, -2}, {-1.5F, 2, 2}}, {{1.5F, 0, -2}, {2, 2, 2}}})}}};
    scene.physics.shapes.push_back({.kind = SceneShapeKind::mesh, .pieces = {{0}}});
    scene.physics.colliders.push_back({1, 3});
    Stage stage(std::move(scene));
    for (Stage again(stage.exported()); Stage * each : {&stage, &again}) {
        each->run(90);
        EXPECT_NEAR(each->position("table").y, 0, 0.03);
        EXPECT_TRUE(is_near(each->position("ball"), {0, 0.5, 0}, 0.01));
    }
}

TEST(AuthoredPhysics, MaterialsCombineByTheDraftsOrder) {
    Stage stage(
        authored(R"({PHYSICS "collider": {"geometry": {"shape": 2}, "physicsMaterial": 0}}}},
        {"name": "averaged", "translation": [0, 0.5, 0], PHYSICS "motion": {"linearVelocity": [3, 0, 0]},
            "collider": {"geometry": {"shape": 0}, "physicsMaterial": 1}}}},
        {"name": "least", "translation": [0, 0.5, 5], PHYSICS "motion": {"linearVelocity": [3, 0, 0]},
            "collider": {"geometry": {"shape": 0}, "physicsMaterial": 2}}}})",
                 R"("physicsMaterials": [{"staticFriction": 0.2, "dynamicFriction": 0.2, "frictionCombine": "minimum"},
            {"frictionCombine": "average"}, {"frictionCombine": "maximum"}])"));
    stage.run(120);
    EXPECT_NEAR(stage.position("averaged").x, 9 / (2 * 0.4 * 9.81), 0.03);
    EXPECT_NEAR(stage.position("least").x, 9 / (2 * 0.2 * 9.81), 0.03);
}

TEST(AuthoredPhysics, EachColliderOfABodyHasItsOwnFilter) {
    const Scene scene =
        authored(R"({PHYSICS "collider": {"geometry": {"shape": 2}, "collisionFilter": 0}}}},
        {"name": "ghost", "translation": [5, 1, 0], PHYSICS "motion": {},
            "collider": {"geometry": {"shape": 0}, "collisionFilter": 1}}}},
        {"name": "tower", "translation": [0, 2, 0], "children": [3], PHYSICS "motion": {"mass": 4},
            "collider": {"geometry": {"shape": 0}}}}},
        {"translation": [0, -1, 0], PHYSICS "collider": {"geometry": {"shape": 0}, "collisionFilter": 2}}}})",
                 R"("collisionFilters": [{"collisionSystems": ["ground"]}, {"notCollideWithSystems": ["ground"]},
            {"collisionSystems": ["mist"], "collideWithSystems": ["mist"]}])");
    Stage stage(scene);
    for (Stage again(stage.exported()); Stage * each : {&stage, &again}) {
        each->run(90);
        EXPECT_LT(each->position("ghost").y, -9);
        EXPECT_TRUE(is_near(each->position("tower"), {0, 0.5, 0}, 0.01));
    }
}

TEST(AuthoredPhysics, TriggersSenseAsOneAndGoWithTheirBodies) {
    const Scene scene = authored(R"({"name": "gate", "children": [1, 2], PHYSICS "trigger": {"nodes": [1, 2]}}}},
        {PHYSICS "trigger": {"geometry": {"shape": 0}}}}},
        {"translation": [0, -1, 0], PHYSICS "trigger": {"geometry": {"shape": 0}}}}},
        {"name": "ball", "translation": [0, 2, 0], "children": [4], PHYSICS "motion": {},
            "collider": {"geometry": {"shape": 1}}}}},
        {"name": "aura", "translation": [5, 0, 0], PHYSICS "trigger": {"geometry": {"shape": 1}}}}},
        {"name": "post", "translation": [5, -4, 0], PHYSICS "collider": {"geometry": {"shape": 0}}}}})");
    Stage stage(scene);
    for (Stage again(stage.exported()); Stage * each : {&stage, &again}) {
        std::string story;
        for (int i = 0; i < 90; ++i) {
            each->run(1);
            for (const auto& [phase, a, b] : each->world.contact_changes()) {
                for (const BodyId body : {a, b})
                    story.append(each->bodies.nodes()[each->bodies.node_of(body).value()].name).append(" ");
                story += phase == ContactPhase::enter ? "in, " : "out, ";
            }
        }
        EXPECT_EQ(story, "ball gate in, ball gate out, aura post in, aura post out, ");
        EXPECT_TRUE(is_near(each->position("ball"), {0, 2 - 9.81 * 1.125, 0}, 0.04));
    }
}

TEST(AuthoredJoints, AHingeTurnsAboutWhicheverAxisIsFreeUpToItsLimit) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const auto number = [&](std::size_t after) { return std::to_string((axis + after) % 3); };
        Stage stage(jointed(R"("limits": [{"linearAxes": [0, 1, 2], "max": 0}, {"angularAxes": [)" + number(1) + "," +
                            number(2) + R"(], "min": 0, "max": 0}, {"angularAxes": [)" + number(0) +
                            R"(], "min": -0.1, "max": 2.5}], "drives": [{"type": "angular", "mode": "acceleration",
                                "velocityTarget": 2, "damping": 50, "axis": )" +
                            number(0) + "}]"));
        Vec3 direction;
        direction[axis] = 1;
        stage.run(30);
        EXPECT_TRUE(is_near(stage.state("cube").angular_velocity, direction * 2.0F, 0.01));
        stage.run(90);
        EXPECT_NEAR(must(stage.world.state(stage.bodies.joint_of(stage.node("anchor")))).position, 2.5, 0.01);
        EXPECT_TRUE(is_near(stage.position("cube"), {}, 1e-3));
    }
}

TEST(AuthoredJoints, SpringsRopesAndConesSettleWhereTheyShould) {
    const auto settled = [](const std::string& joint, const std::string& motion = "") {
        Stage stage(jointed(joint, motion)), again(stage.exported());
        stage.run(240);
        again.run(240);
        EXPECT_TRUE(is_near(again.position("cube"), stage.position("cube"), 1e-4)) << "exported";
        return stage.state("cube").pose;
    };
    const std::string slider = R"("limits": [{"linearAxes": [0, 2], "max": 0}, {"angularAxes": [0, 1, 2], "max": 0})";
    const std::string drive = R"(], "drives": [{"type": "linear", "axis": 1, "positionTarget": 1, "stiffness": 100,
        "damping": 20, "mode": )";
    EXPECT_NEAR(settled(slider + drive + R"("force"}])").position.y, 1 - 2 * 0.0981, 2e-3);
    EXPECT_NEAR(settled(slider + drive + R"("acceleration"}])").position.y, 1 - 0.0981, 2e-3);
    EXPECT_NEAR(settled(slider + R"(, {"linearAxes": [1], "min": -1, "stiffness": 100, "damping": 20}])").position.y,
                -1 - 2 * 0.0981, 2e-3);
    EXPECT_NEAR(
        settled(slider + R"(, {"linearAxes": [1], "min": 0, "max": 0, "stiffness": 100, "damping": 20}])").position.y,
        -2 * 0.0981, 2e-3);
    EXPECT_TRUE(is_near(settled(R"("limits": [{"linearAxes": [0, 1, 2], "max": 1.5}])").position, {0, -1.5, 0}, 2e-3));
    // Its centre of mass is out along X, so it droops until the cone round X stops it.
    EXPECT_NEAR(
        angle_of(settled(R"("limits": [{"linearAxes": [0, 1, 2], "max": 0}, {"angularAxes": [1, 2], "max": 0.4}])",
                         R"(, "centerOfMass": [0.4, 0, 0])")
                     .rotation),
        0.4, 0.01);
}

TEST(AuthoredJoints, JointedBodiesPassThroughEachOtherUnlessAsked) {
    for (const std::string collides : {"false", "true"}) {
        Stage stage(authored(R"({PHYSICS "collider": {"geometry": {"shape": 0}},
                "joint": {"connectedNode": 1, "joint": 0, "enableCollision": )" +
                                 collides + R"(}}}},
            {"name": "cube", "translation": [0, 1.5, 0], PHYSICS "motion": {}, "collider": {"geometry": {"shape": 0}}}}})",
                             R"("physicsJoints": [{"limits": [{"linearAxes": [1], "min": -2, "max": 2}]}])"),
                    {}, {.pose = {{100, 0, 0}, axis_angle({0, 1, 0}, 1)}});
        stage.run(120);
        EXPECT_TRUE(is_near(stage.position("cube"), {100, collides == "true" ? 1.0 : -2.0, 0}, 0.01));
    }
}

TEST(AuthoredPhysics, WhatCannotBeHonouredIsReportedAndWhatIsWrongIsRefused) {
    const Baked round(jointed(R"("limits": [{"linearAxes": [0, 1], "max": 1}])"));
    EXPECT_TRUE(round.has_note(SceneNoteKind::dropped, "round shape of a joint's limit"));
    const Baked odd(authored(floor_node + R"({PHYSICS "collider": {"geometry": {"shape": 3}},
        "joint": {"connectedNode": 0, "joint": 0}}}})",
                             R"("physicsJoints": [{}])", R"(, {"type": "torus"})"));
    EXPECT_TRUE(odd.has_note(SceneNoteKind::dropped, "unknown kind"));
    EXPECT_TRUE(odd.has_note(SceneNoteKind::warning, "a joint does nothing"));

    const auto refusal = [](FunctionRef<Scene()> import) -> std::string {
        try {
            import();
        } catch (const std::runtime_error& error) {
            return error.what();
        }
        return "";
    };
    EXPECT_TRUE(contains(refusal([] { return authored(R"({PHYSICS "motion": {"mass": -1}}}})"); }),
                         "node 0: \"mass\" is negative"));
    EXPECT_TRUE(
        contains(refusal([] { return authored(R"({PHYSICS "collider": {"geometry": {"shape": 7}}}}})"); }), "is 7"));
    EXPECT_TRUE(contains(refusal([] { return jointed(R"("limits": [{"linearAxes": [0], "min": 2, "max": 1}])"); }),
                         "physics joint 0: \"min\" is above"));
}

} // namespace
} // namespace drft::test
