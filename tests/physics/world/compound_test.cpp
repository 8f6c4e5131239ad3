// A compound of many parts finds them through its tree, and must answer as its parts would one by one.

#include <drft/collide/convex_queries.hpp>

#include "physics/stage.hpp"

#include <algorithm>
#include <cmath>

namespace drft::test {
namespace {

struct Scatter {
    explicit Scatter(BodyKind kind, Tasks* tasks = nullptr) : stage({.tasks = tasks}) {
        while (parts.size() < 200)
            for (const BodyPart& part : assorted_parts(random.below(100), random))
                parts.push_back({part.shape, {random.in_cube(6), to_float(random.rotation())}});
        stage.add(parts, {.kind = kind, .pose = pose});
    }
    Pose pose_of(const BodyPart& part) const {
        return {pose.position + rotate(to_double(pose.rotation), part.pose.position),
                pose.rotation * part.pose.rotation};
    }

    scenes::Random random = scenes::Random(5);
    Pose pose = {{5000, -30, 200}, to_float(random.rotation())};
    std::vector<BodyPart> parts;
    Stage stage;
};

TEST(Compound, CastsAndOverlapsFindWhatThePartsGiveAlone) {
    const ConvexShape probe = box_shape(0.3F, 0.1F, 0.2F);
    for (const BodyKind kind : {BodyKind::fixed, BodyKind::dynamic}) {
        Scatter scatter(kind);
        int hits = 0;
        for (int i = 0; i < 200; ++i) {
            const Pose start = {scatter.pose.position + scatter.random.in_cube(7), to_float(scatter.random.rotation())};
            const DVec3 delta = scatter.random.direction() * 12.0;
            double ray = 2, cast = 2;
            bool touches = false;
            for (const BodyPart& part : scatter.parts) {
                const Pose pose = scatter.pose_of(part);
                ray = std::min(ray, cast_ray(part.shape, pose, {start.position, delta}).value_or(Hit{2}).fraction);
                cast = std::min(cast, cast_shape(probe, start, delta, part.shape, pose).value_or(Hit{2}).fraction);
                touches |= overlaps(probe, start, part.shape, pose);
            }
            const PhysicsWorld& world = scatter.stage.world;
            EXPECT_NEAR(world.cast_ray({start.position, delta}).value_or(BodyHit{{2}}).fraction, ray, 1e-4) << i;
            EXPECT_NEAR(world.cast_shape(probe, start, delta).value_or(BodyHit{{2}}).fraction, cast, 1e-4) << i;
            EXPECT_EQ(world.find_overlaps(probe, start, {}) == 1, touches) << i;
            hits += ray < 2 ? 1 : 0;
        }
        EXPECT_GT(hits, 30);
    }
}

TEST(Compound, ManyRaysAtOnceHitWhatEachDoesAlone) {
    ThreadPool pool = must(ThreadPool::create(2));
    Scatter scatter(BodyKind::fixed, &pool);
    std::vector<Ray> rays(1000);
    for (Ray& ray : rays) ray = {scatter.pose.position + scatter.random.in_cube(7), scatter.random.direction() * 9.0};
    std::vector<std::optional<BodyHit>> hits(rays.size());
    std::size_t count = scatter.stage.world.cast_rays(rays, hits);
    EXPECT_GT(count, 100U);
    for (std::size_t i = 0; i < rays.size(); ++i) {
        const std::optional<BodyHit> alone = scatter.stage.world.cast_ray(rays[i]);
        ASSERT_EQ(hits[i].has_value(), alone.has_value()) << i;
        if (!alone) continue;
        --count;
        EXPECT_EQ(hits[i]->position, alone->position) << i;
        EXPECT_EQ(hits[i]->part, alone->part) << i;
    }
    EXPECT_EQ(count, 0U);
}

TEST(Compound, ATurningDrumOfThinStavesKeepsWhatIsThrownAboutInIt) {
    for (const BodyKind kind : {BodyKind::fixed, BodyKind::kinematic, BodyKind::dynamic}) {
        std::vector<BodyPart> parts;
        for (const double z : {-1.0, 1.0}) parts.push_back({box_shape(2.1F, 2.1F, 0.02F), {{0, 0, z}}});
        for (int i = 0; i < 24; ++i) {
            const Quat turn = axis_angle({0, 0, 1}, 0.2618F * static_cast<float>(i));
            parts.push_back({box_shape(0.02F, 0.28F, 1), {to_double(rotate(turn, Vec3{2, 0, 0})), turn}});
        }
        Stage stage;
        const Vec3 spin = {0, 0, kind == BodyKind::fixed ? 0.0F : 3.0F};
        const BodyId drum =
            stage.add(parts, {.kind = kind, .angular_velocity = spin, .density = 1e6F, .gravity_scale = 0});
        scenes::Random random(2);
        std::vector<BodyId> loose(12);
        for (BodyId& body : loose)
            body = stage.add(box_shape(0.1F, 0.02F, 0.05F), {.pose = {random.in_cube(0.8)},
                                                             .linear_velocity = to_float(random.direction() * 60.0),
                                                             .restitution = 0.5F});
        stage.run(90);
        for (const BodyId body : loose) {
            const DVec3 at = stage.position(body) - stage.position(drum);
            EXPECT_LT(length(DVec3{at.x, at.y, 0}), 2.02);
            EXPECT_LT(std::abs(at.z), 1);
        }
    }
}

} // namespace
} // namespace drft::test
