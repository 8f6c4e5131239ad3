#include "base/internal/elementary.hpp"
#include "physics/joints/rig.hpp"

#include <cmath>

namespace drft::test {
namespace {

TEST(Joints, ADistanceJointHoldsAWeightAtItsLength) {
    for (const double offset : {0.0, 1e5}) {
        Rig rig(PhysicsOptions{});
        const DVec3 top = {offset, 5, -offset};
        const BodyId hook = rig.add({.kind = BodyKind::fixed, .pose = {top}});
        const BodyId weight = rig.add({.pose = {top + DVec3{1.2, -1.6, 0}}, .density = 500}, {0.5F, 0.5F, 0.5F});
        const JointId rope = rig.join({.kind = JointKind::distance, .body_a = hook, .body_b = weight, .length = 2});
        for (int step = 0; step < 300; ++step) {
            rig.run(1);
            ASSERT_NEAR(length(rig.at(weight) - top), 2, 0.005) << step;
        }
        EXPECT_NEAR(rig.state(rope).position, 2, 0.005);
    }
}

TEST(Joints, ARangeActsOnlyAtItsEnds) {
    Rig rig;
    const BodyId weight = rig.add({.pose = {{0, -1.2, 0}}});
    const JointId rope = rig.join({.kind = JointKind::distance, .body_b = weight, .limits = {1, 3}});
    rig.run(20);
    EXPECT_NEAR(rig.state(weight).linear_velocity.y, -gravity * 20 * tick, 1e-4);
    rig.run(100);
    EXPECT_NEAR(rig.at(weight).y, -3, 0.005);
    EXPECT_NEAR(rig.state(rope).impulse.y, 8 * gravity * tick, 0.01);
    must(rig.world.set_gravity({0, 9, 0}));
    rig.run(50);
    EXPECT_NEAR(rig.at(weight).y, -1, 0.005);
}

TEST(Joints, PendulumsKeepTheirPeriodAndSwing) {
    constexpr double arm = 2, angle = 0.2;
    for (const JointKind kind : {JointKind::distance, JointKind::spherical, JointKind::revolute}) {
        Rig rig;
        const BodyId bob = rig.add({.pose = {{arm * std::sin(angle), -arm * std::cos(angle), 0}}}, {0.5F, 0.5F, 0.5F});
        rig.join({.kind = kind, .body_b = bob, .anchor_a = DVec3{}, .axis = {0, 0, 1}, .length = arm});
        std::vector<double> crossings;
        double widest = 0;
        for (int step = 0; step < 1200; ++step) {
            const double before = rig.at(bob).x;
            rig.run(1);
            const double now = rig.at(bob).x;
            if (before > 0 && now <= 0) crossings.push_back((step + before / (before - now)) * tick);
            if (step > 1000) widest = std::max(widest, now);
        }
        // On a rope the cube does not turn, so its own inertia is left out.
        const double gyration = arm * arm + (kind == JointKind::distance ? 0 : 1.0 / 6);
        const double period = 2 * pi * std::sqrt(gyration / (gravity * arm)) * (1 + angle * angle / 16);
        ASSERT_GE(crossings.size(), 6U);
        EXPECT_NEAR((crossings[5] - crossings[0]) / 5, period, 0.002 * period);
        EXPECT_NEAR(widest, arm * std::sin(angle), 0.01);
    }
}

/// Two bodies at odd poses are joined, and then kicked again and again.
class JointFreedoms : public testing::Test {
protected:
    /// B's anchor and turn since the start, in A's frame.
    struct Offset {
        DVec3 slide;
        DQuat turn;
    };

    template <class Check>
    void shake(JointOptions options, Check check) {
        scenes::Random random(51);
        Rig rig(weightless);
        const Pose pose_a = {{1e4, 0, 0}, to_float(random.rotation())};
        const Pose pose_b = {pose_a.position + random.in_cube(0.5), to_float(random.rotation())};
        const BodyId a = options.body_a = rig.add({.pose = pose_a}, {0.3F, 0.2F, 0.4F});
        const BodyId b = options.body_b = rig.add({.pose = pose_b}, {0.2F, 0.3F, 0.2F});
        options.anchor_a = DVec3{0.2, 0.1, 0};
        options.axis = to_float(axis * 3.0);
        const DVec3 anchor_b =
            rotate(conjugate(to_double(pose_b.rotation)), rig.at(a, *options.anchor_a) - pose_b.position);
        rig.join(options);
        DVec3 given;
        for (int step = 0; step < 600; ++step) {
            if (step % 30 == 0) {
                const Vec3 impulse = to_float(random.direction() * 40.0);
                must(rig.world.apply_impulse(b, impulse));
                must(rig.world.apply_angular_impulse(b, to_float(random.direction() * 6.0)));
                given += to_double(impulse);
            }
            rig.run(1);
            const DQuat into_a = conjugate(to_double(rig.state(a).pose.rotation));
            DQuat turn = into_a * to_double(rig.state(b).pose.rotation) *
                         conjugate(to_double(conjugate(pose_a.rotation) * pose_b.rotation));
            if (turn.w < 0) turn = {-turn.x, -turn.y, -turn.z, -turn.w};
            check(Offset{rotate(into_a, rig.at(b, anchor_b) - rig.at(a, *options.anchor_a)), turn});
        }
        const Vec3 momentum =
            rig.state(a).linear_velocity * rig.state(a).mass + rig.state(b).linear_velocity * rig.state(b).mass;
        EXPECT_LT(length(to_double(momentum) - given), 0.05);
    }

    double twist(DQuat q) const { return 2 * std::atan2(dot(DVec3{q.x, q.y, q.z}, axis), q.w); }
    double swing(DQuat q) const { return std::atan2(length(cross(rotate(q, axis), axis)), dot(rotate(q, axis), axis)); }

    /// The least and greatest of the values that it is given.
    struct Span {
        void operator()(double value) { low = std::min(low, value), high = std::max(high, value); }
        double size() const { return std::max(-low, high); }
        double low = 0, high = 0;
    };

    const DVec3 axis = normalize(DVec3{1, -2, 2});
    Span gap, twists, swings;
};

TEST_F(JointFreedoms, FixedAllowsNothing) {
    shake({.kind = JointKind::fixed},
          [&](Offset now) { gap(length(now.slide)), twists(twist(now.turn)), swings(swing(now.turn)); });
    EXPECT_LT(gap.size(), 0.001);
    EXPECT_LT(twists.size() + swings.size(), 0.005);
}

TEST_F(JointFreedoms, SphericalAllowsEveryTurn) {
    shake({.kind = JointKind::spherical},
          [&](Offset now) { gap(length(now.slide)), twists(twist(now.turn)), swings(swing(now.turn)); });
    EXPECT_LT(gap.size(), 0.002);
    EXPECT_GT(std::min(twists.size(), swings.size()), 1.5);
}

TEST_F(JointFreedoms, RevoluteTurnsAboutItsAxisWithinItsLimits) {
    shake({.kind = JointKind::revolute, .limits = {-0.3F, 0.6F}},
          [&](Offset now) { gap(length(now.slide)), twists(twist(now.turn)), swings(swing(now.turn)); });
    EXPECT_LT(gap.size(), 0.002);
    EXPECT_LT(swings.size(), 0.005);
    EXPECT_NEAR(twists.low, -0.3, 0.01);
    EXPECT_NEAR(twists.high, 0.6, 0.01);
}

TEST_F(JointFreedoms, PrismaticSlidesAlongItsAxisWithinItsLimits) {
    Span slides;
    shake({.kind = JointKind::prismatic, .limits = {-0.05F, 0.1F}}, [&](Offset now) {
        slides(dot(now.slide, axis)), gap(length(cross(now.slide, axis))), twists(twist(now.turn)),
            swings(swing(now.turn));
    });
    EXPECT_LT(gap.size(), 0.002);
    EXPECT_LT(twists.size() + swings.size(), 0.005);
    EXPECT_NEAR(slides.low, -0.05, 0.003);
    EXPECT_NEAR(slides.high, 0.1, 0.003);
}

TEST_F(JointFreedoms, ConeTwistBoundsSwingAndTwist) {
    shake({.kind = JointKind::cone_twist, .limits = {-0.2F, 0.3F}, .swing_limit = 0.7F},
          [&](Offset now) { gap(length(now.slide)), twists(twist(now.turn)), swings(swing(now.turn)); });
    EXPECT_LT(gap.size(), 0.002);
    EXPECT_NEAR(swings.high, 0.7, 0.01);
    EXPECT_NEAR(twists.low, -0.2, 0.01);
    EXPECT_NEAR(twists.high, 0.3, 0.01);
}

TEST_F(JointFreedoms, AConeOfNoWidthIsAHinge) {
    shake({.kind = JointKind::cone_twist, .swing_limit = 0},
          [&](Offset now) { twists(twist(now.turn)), swings(swing(now.turn)); });
    EXPECT_LT(swings.size(), 0.005);
    EXPECT_GT(twists.size(), 1);
}

TEST_F(JointFreedoms, SixDofLocksLimitsOrFreesEachOfAsAxes) {
    Span x, z;
    shake({.kind = JointKind::six_dof,
           .linear = {{-0.05F, 0.1F}, {}, unlimited_range},
           .angular = {{}, {-0.2F, 0.3F}, {}}},
          [&](Offset now) {
              x(now.slide.x), gap(now.slide.y), z(now.slide.z);
              twists(2 * std::atan2(now.turn.y, now.turn.w)), swings(2 * std::hypot(now.turn.x, now.turn.z));
          });
    EXPECT_NEAR(x.low, -0.05, 0.003);
    EXPECT_NEAR(x.high, 0.1, 0.003);
    EXPECT_LT(gap.size(), 0.002);
    EXPECT_GT(z.size(), 0.5);
    EXPECT_LT(swings.size(), 0.005);
    EXPECT_NEAR(twists.size(), 0.3, 0.01);
}

TEST(Joints, AMotorAcceleratesAtItsLimitUpToItsSpeed) {
    Rig rig(weightless);
    const BodyId wheel = rig.add({}, {0.5F, 0.5F, 0.5F}), sled = rig.add({});
    // The wheel's inertia is 1000 / 6 kg m2.
    const JointId axle = rig.join({.kind = JointKind::revolute, .body_b = wheel, .motor = {12, 1000}});
    const JointId rail = rig.join(
        {.kind = JointKind::prismatic, .body_b = sled, .axis = {1, 0, 0}, .limits = {-5, 1}, .motor = {-3, 16}});
    rig.run(60);
    EXPECT_NEAR(rig.state(wheel).angular_velocity.y, 6, 0.01);
    EXPECT_NEAR(rig.state(sled).linear_velocity.x, -2, 0.01);
    rig.run(240);
    EXPECT_LT(length(rig.state(wheel).angular_velocity - Vec3{0, 12, 0}), 1e-3F);
    EXPECT_NEAR(rig.state(rail).position, -5, 0.002);
    must(rig.world.set_motor(axle, {0, 0}));
    rig.run(30);
    EXPECT_NEAR(rig.state(wheel).angular_velocity.y, 12, 1e-3);
    must(rig.world.set_motor(axle, {0, 1e6F}));
    rig.run(2);
    EXPECT_NEAR(rig.state(wheel).angular_velocity.y, 0, 1e-3);
}

TEST(Joints, ASlowMotorKeepsItsBodyAwakeAndAHangingOneSleeps) {
    Rig rig(PhysicsOptions{});
    const BodyId hand = rig.add({}), weight = rig.add({.pose = {{5, -1, 0}}});
    const JointId clock = rig.join({.kind = JointKind::revolute, .body_b = hand, .motor = {0.02F, 100}});
    const JointId rope = rig.join({.kind = JointKind::spherical, .body_b = weight, .anchor_a = DVec3{5, 0, 0}});
    rig.run(300);
    EXPECT_NEAR(rig.state(clock).position, 0.1, 0.002);
    EXPECT_TRUE(rig.state(weight).asleep);
    must(rig.world.remove_joint(rope));
    rig.run(30);
    EXPECT_LT(rig.at(weight).y, -2);
}

TEST(Joints, LimitsNearAHalfTurnHoldAFastSpin) {
    for (const float spin : {-40.0F, 40.0F}) {
        Rig rig(weightless);
        const BodyId door = rig.add({.angular_velocity = {0, spin, 0}});
        const JointId hinge = rig.join({.kind = JointKind::revolute, .body_b = door, .limits = {-3, 3}});
        rig.run(60);
        EXPECT_NEAR(rig.state(hinge).position, spin > 0 ? 3 : -3, 0.01);
    }
}

TEST(Joints, AJointBreaksForGoodPastItsImpulse) {
    for (const JointKind kind : {JointKind::distance, JointKind::spherical, JointKind::revolute, JointKind::fixed}) {
        Rig rig;
        const BodyId weight = rig.add({.pose = {{0, -1, 0}}});
        const JointId joint = rig.join({.kind = kind, .body_b = weight, .break_impulse = 2});
        rig.run(60);
        ASSERT_FALSE(rig.state(joint).broken) << "it bears 1.3 N s a step";
        must(rig.world.apply_impulse(weight, {0, -1, 0}));
        rig.run(1);
        EXPECT_TRUE(rig.state(joint).broken);
        rig.run(60);
        EXPECT_TRUE(rig.state(joint).broken);
        EXPECT_NEAR(rig.state(joint).impulse.y, 8 * gravity * tick + 1, 0.01) << "the one that broke it";
        EXPECT_LT(rig.at(weight).y, -5.5);
    }
}

TEST(Joints, AChainStaysTogetherUnderAHeavyEnd) {
    for (const float load : {1.0F, 20.0F}) {
        Rig rig;
        std::vector<BodyId> links;
        for (int link = 0; link < 20; ++link) {
            const BodyId before = links.empty() ? BodyId{} : links.back();
            links.push_back(rig.add({.pose = {{0.5 * link + 0.25, 0, 0}}, .density = link == 19 ? 1000 * load : 1000},
                                    {0.25F, 0.1F, 0.1F}));
            rig.join({.kind = JointKind::spherical,
                      .body_a = before,
                      .body_b = links.back(),
                      .anchor_b = DVec3{-0.25, 0, 0}});
        }
        double widest = 0, highest = -9;
        for (int step = 0; step < 600; ++step) {
            rig.run(1);
            for (std::size_t link = 1; link < links.size(); ++link)
                widest = std::max(widest,
                                  length(rig.at(links[link], {-0.25, 0, 0}) - rig.at(links[link - 1], {0.25, 0, 0})));
            double energy = 0;
            for (const BodyId link : links) {
                const BodyState state = rig.state(link);
                energy += state.mass *
                          (state.pose.position.y + dot(state.linear_velocity, state.linear_velocity) / (2 * gravity));
            }
            highest = std::max(highest, energy / (20 * (19 + load)));
        }
        EXPECT_LT(widest, 0.1) << "a fifth of a link, even as the end whips round";
        EXPECT_LT(highest, 0.05) << "it gained energy";
    }
}

TEST(Joints, ALightLinkBearsAThousandTimesItsMass) {
    Rig rig;
    const BodyId link = rig.add({.pose = {{0, -1, 0}}}), load = rig.add({.pose = {{0, -2, 0}}, .density = 1e6F});
    rig.join({.kind = JointKind::spherical, .body_b = link, .anchor_a = DVec3{0, -0.5, 0}});
    rig.join({.kind = JointKind::spherical, .body_a = link, .body_b = load, .anchor_a = DVec3{0, -0.5, 0}});
    for (int step = 0; step < 600; ++step) {
        rig.run(1);
        ASSERT_NEAR(rig.at(load).y, -2, 0.5) << step;
    }
    EXPECT_NEAR(rig.at(load).y, -2, 0.2);
    EXPECT_LT(length(rig.state(load).linear_velocity), 0.05F);
}

TEST(Joints, AKinematicBodyTowsASleepingOne) {
    Rig rig(PhysicsOptions{});
    const BodyId tug = rig.add({.kind = BodyKind::kinematic}), barge = rig.add({.pose = {{0, -1, 0}}});
    rig.join({.kind = JointKind::fixed, .body_a = tug, .body_b = barge});
    rig.run(100);
    ASSERT_TRUE(rig.state(barge).asleep);
    must(rig.world.set_velocity(tug, {0.03F, 0, 0}));
    rig.run(300);
    EXPECT_LT(length(rig.at(barge) - DVec3{0.15, -1, 0}), 0.002);
}

TEST(Joints, JointedBodiesCollideUntilToldNotTo) {
    PhysicsWorld world = must(PhysicsWorld::create());
    const ConvexShape cube = must(ConvexShape::box({0.5F, 0.5F, 0.5F}));
    const BodyId base = must(world.add_body(cube, {.kind = BodyKind::fixed})),
                 rider = must(world.add_body(cube, {.pose = {{0, 2, 0}}}));
    const JointId rail =
        must(world.add_joint({.kind = JointKind::prismatic, .body_a = base, .body_b = rider, .limits = {-4, 0}}));
    for (const double rest : {-1.0, -4.0}) {
        for (int step = 0; step < 120; ++step) must(world.step(tick));
        EXPECT_NEAR(must(world.state(rail)).position, rest, 0.01);
        must(world.ignore_pair(base, rider));
    }
}

TEST(Joints, GoWithTheirBodiesAndLeaveOthersAlone) {
    Rig rig(PhysicsOptions{});
    const BodyId upper = rig.add({.pose = {{0, -1, 0}}}), lower = rig.add({.pose = {{0, -2, 0}}}),
                 other = rig.add({.pose = {{3, 0, 0}}});
    const JointId first = rig.join({.body_b = upper}), second = rig.join({.body_a = upper, .body_b = lower}),
                  kept = rig.join({.body_a = other});
    rig.run(100);
    ASSERT_TRUE(rig.state(lower).asleep);
    must(rig.world.remove_body(upper));
    const BodyId newcomer = rig.add({});
    rig.join({.body_b = newcomer});
    for (const JointId gone : {first, second, JointId{}}) {
        EXPECT_FALSE(rig.world.holds(gone));
        EXPECT_TRUE(fails(rig.world.remove_joint(gone), ErrorCode::not_found, "joint"));
        EXPECT_TRUE(fails(rig.world.set_motor(gone, {}), ErrorCode::not_found, "joint"));
    }
    rig.run(60);
    EXPECT_LT(rig.at(lower).y, -6);
    EXPECT_TRUE(rig.world.holds(kept));
    EXPECT_LT(length(rig.at(other) - DVec3{3, 0, 0}), 0.001);
    EXPECT_EQ(rig.world.counts().joints, 2U);
}

TEST(Joints, AnchorsThatStartApartAreDrawnTogether) {
    Rig rig(weightless);
    const BodyId body = rig.add({.pose = {{0.5, -0.5, 0}}}, {0.5F, 0.2F, 0.3F});
    rig.join({.kind = JointKind::spherical, .body_b = body, .anchor_a = DVec3{}, .anchor_b = DVec3{0, 0.5, 0}});
    rig.run(180);
    EXPECT_LT(length(rig.at(body, {0, 0.5, 0})), 0.002);
    EXPECT_LT(length(rig.state(body).linear_velocity), 4);
}

TEST(Joints, BadInputIsNamedAndAddsNothing) {
    Rig rig;
    const BodyId body = rig.add({}), post = rig.add({.kind = BodyKind::fixed}), gone = rig.add({});
    must(rig.world.remove_body(gone));
    const auto refuses = [&](JointOptions options, const char* words) {
        if (!options.body_b) options.body_b = body;
        return fails(rig.world.add_joint(options), ErrorCode::invalid_argument, words);
    };
    EXPECT_TRUE(fails(rig.world.add_joint({.body_a = body, .body_b = gone}), ErrorCode::not_found, "body"));
    EXPECT_TRUE(refuses({.body_a = body}, "two different"));
    EXPECT_TRUE(refuses({.body_b = post}, "dynamic"));
    EXPECT_TRUE(refuses({.kind = static_cast<JointKind>(8)}, "kind"));
    EXPECT_TRUE(refuses({.anchor_a = DVec3{NAN, 0, 0}}, "anchor"));
    EXPECT_TRUE(refuses({.axis = {}}, "axis"));
    EXPECT_TRUE(refuses({.kind = JointKind::distance, .length = -1}, "length"));
    EXPECT_TRUE(refuses({.kind = JointKind::revolute, .limits = {1, -1}}, "upper limit"));
    EXPECT_TRUE(refuses({.kind = JointKind::revolute, .limits = {-90, 90}}, "-3.14159 to 3.14159"));
    EXPECT_TRUE(refuses({.kind = JointKind::cone_twist, .swing_limit = -0.1F}, "swing"));
    EXPECT_TRUE(refuses({.kind = JointKind::six_dof, .linear = {{NAN, 0}}}, "lower limit"));
    EXPECT_TRUE(refuses({.kind = JointKind::revolute, .motor = {1, -1}}, "motor"));
    EXPECT_TRUE(refuses({.kind = JointKind::fixed, .motor = {1, 1}}, "motor"));
    EXPECT_TRUE(refuses({.break_impulse = NAN}, "break"));
    EXPECT_EQ(rig.world.counts().joints, 0U);
}

} // namespace
} // namespace drft::test
