// Snapshots in memory. The saved bytes, which hold the whole state, are the witness.

#include "physics/stage.hpp"
#include "support/counting_allocator.hpp"

#include <array>

namespace drft::test {
namespace {

/// A world that a program changes in every way that it can, by a seed.
class Playground {
public:
    explicit Playground(Allocator* allocator = nullptr) : stage({.allocator = allocator}) {
        stage.add(Surface(ground_), {.kind = BodyKind::fixed, .key = 9});
        for (std::uint64_t seed = 0; seed < 24; ++seed) {
            scenes::Random random(seed);
            add_body(random);
        }
    }

    void play(std::uint64_t seed) {
        scenes::Random random(seed);
        for (std::uint32_t change = random.below(5); change > 0; --change) meddle(random);
        stage.run(static_cast<int>(random.below(4) == 0 ? random.below(70) : random.below(3)));
    }

    void restore(Bytes bytes) {
        must(stage.world.restore(
            bytes, {[&](std::uint64_t key, std::uint64_t) { return Surface(key == 9 ? ground_ : deck_); }}));
    }

    Stage stage;

private:
    void add_body(scenes::Random& random) {
        const std::uint32_t kind = random.below(8);
        const DVec3 place = random.in_cube(5);
        stage.add(assorted_parts(random.below(100), random), {.kind = kind == 0   ? BodyKind::fixed
                                                                      : kind == 1 ? BodyKind::kinematic
                                                                                  : BodyKind::dynamic,
                                                              .pose = {{place.x, 0.7, place.z}},
                                                              .sensor = random.below(8) == 0,
                                                              .asleep = random.below(3) == 0,
                                                              .key = random.below(3)});
    }

    /// Ids are found from the world alone, so that they roll back with it.
    template <class Id>
    Id pick(scenes::Random& random) const {
        const std::uint32_t start = random.below(40);
        for (std::uint32_t i = 0; i < 40; ++i)
            for (std::uint32_t generation = 1; generation < 40; generation += 2)
                if (const Id id = {2 + (start + i) % 40, generation}; stage.world.holds(id)) return id;
        return {};
    }

    /// Some of these are refused, which must change nothing.
    void meddle(scenes::Random& random) {
        PhysicsWorld& world = stage.world;
        const auto a = pick<BodyId>(random), b = pick<BodyId>(random);
        const DVec3 place = random.in_cube(4);
        Status status;
        const auto material = static_cast<MaterialId>(random.below(3));
        switch (random.below(30)) {
        case 0:
        case 1: add_body(random); break;
        case 2: status = world.remove_body(a); break;
        case 3: status = world.set_pose(a, {{place.x, 0.8, place.z}}); break;
        case 4: status = world.apply_impulse(a, to_float(place * 200.0)); break;
        case 5: status = world.pair_ignored(a, b) ? world.allow_pair(a, b) : world.ignore_pair(a, b); break;
        case 6: status = world.set_layers(a, 1 + random.below(3), 1); break;
        case 7:
        case 8: static_cast<void>(world.add_joint({.kind = JointKind::revolute, .body_a = a, .body_b = b})); break;
        case 9: status = world.remove_joint(pick<JointId>(random)); break;
        case 10: status = world.set_motor(pick<JointId>(random), {0, 50}); break;
        case 11: status = world.set_kind(a, static_cast<BodyKind>(random.below(3))); break;
        case 12: status = world.set_shape(a, assorted_parts(random.below(100), random)); break;
        case 13: status = world.set_shape(a, Surface(deck_)); break;
        case 14: status = world.set_mass(a, {50.0F, place / 40.0}); break;
        case 15: status = world.set_sensor(a, random.below(2) == 0); break;
        case 16: status = world.set_enabled(a, random.below(2) == 0); break;
        case 17: status = world.move_to(a, {{place.x, 0.3, place.z}, to_float(random.rotation())}, 0.7); break;
        case 18: static_cast<void>(world.add_material({.static_friction = 0.9F, .rolling_resistance = 0.1F})); break;
        case 19: status = world.change_material(material, {.surface_velocity = to_float(place / 4.0)}); break;
        case 20: status = world.set_material(a, material); break;
        case 21: status = world.set_locked_axes(a, {.x = true}, {.z = random.below(2) == 0}); break;
        case 22: status = world.set_motor(pick<JointId>(random), {0, 900, 1.0F, JointSpring::of_frequency(2)}); break;
        case 23: static_cast<void>(world.add_car({.pose = {{2 * place.x, 1.5, 2 * place.z}}})); break;
        case 24: status = world.drive({random.below(2), 1}, {static_cast<float>(place.x / 8), 0.5F}); break;
        case 25:
            if (!world.remove_cloth({0, 1 + 2 * random.below(2)}))
                static_cast<void>(world.add_cloth(
                    ClothGrid{2, 2, 4, 3}, {.pose = {{place.x, 2.5, place.z}}, .pins = std::vector{ClothPin{0, a}}}));
            break;
        case 26:
            status = world.set_wind({random.below(2), 1}, {to_float(place) * static_cast<float>(random.below(2))});
            break;
        case 27:
            if (!world.remove_fluid({0, 1 + 2 * random.below(2)}))
                static_cast<void>(world.add_fluid({.bounds = {{0, -1, 0}, {4, 0.6, 4}}}));
            break;
        default: status = world.apply_force(a, {0, 500, 0});
        }
    }

    TriangleMesh ground_ = flat_mesh(6, 60), deck_ = flat_mesh(2, 3);
};

TEST(Snapshot, AnyOfARingRestoresTheWholeStateAndItsFuture) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
        scenes::Random random(seed);
        Playground game, witness;
        std::array<PhysicsSnapshot, 4> ring;
        std::array<std::vector<std::byte>, 4> bytes;
        for (int turn = 0; turn < 150; ++turn) {
            SCOPED_TRACE(testing::Message() << "seed " << seed << ", turn " << turn);
            const std::size_t i = random.below(ring.size());
            if (ring[i].empty() || random.below(2) == 0) {
                must(game.stage.world.save_snapshot(ring[i]));
                bytes[i] = game.stage.saved();
            } else {
                must(game.stage.world.restore_snapshot(ring[i]));
                ASSERT_TRUE(game.stage.saved() == bytes[i]);
                witness.restore(bytes[i]);
            }
            const std::uint64_t move = random.next();
            game.play(move);
            witness.play(move);
            ASSERT_TRUE(game.stage.saved() == witness.stage.saved());
        }
    }
}

TEST(Snapshot, GoesToAnotherWorldAndOutlastsRestoringFromBytes) {
    Playground game;
    for (std::uint64_t move = 0; move < 20; ++move) game.play(move);
    PhysicsSnapshot snapshot;
    EXPECT_EQ(game.stage.world.restore_snapshot(snapshot).error().code(), ErrorCode::invalid_argument);
    must(game.stage.world.save_snapshot(snapshot));
    const std::vector<std::byte> then = game.stage.saved();
    game.stage.run(30);
    const std::vector<std::byte> later = game.stage.saved();

    Stage other({.gravity = {}});
    for (int i = 0; i < 50; ++i) other.add_cube({2.0 * i, 0, 0});
    must(game.stage.world.restore(later));
    for (Stage* stage : {&other, &game.stage}) {
        must(stage->world.restore_snapshot(snapshot));
        EXPECT_TRUE(stage->saved() == then);
        stage->run(30);
        EXPECT_TRUE(stage->saved() == later);
    }
}

TEST(Snapshot, WithoutMemoryNeitherItNorTheWorldChanges) {
    CountingAllocator allocator;
    {
        Playground game(&allocator);
        Stage other({.allocator = &allocator});
        game.stage.run(20);
        const std::vector<std::byte> then = game.stage.saved(), empty = other.saved();
        PhysicsSnapshot snapshot;
        std::size_t failures = 0;
        const auto starved = [&](auto call) {
            allocator.fail_from = allocator.allocations + 1;
            const bool done = static_cast<bool>(call());
            allocator.fail_from = SIZE_MAX;
            failures += done ? 0 : 1;
            return done;
        };
        must(other.world.save_snapshot(snapshot));
        while (!starved([&] { return game.stage.world.save_snapshot(snapshot); })) {
            must(other.world.restore_snapshot(snapshot));
            ASSERT_TRUE(other.saved() == empty);
        }
        while (!starved([&] { return other.world.restore_snapshot(snapshot); })) ASSERT_TRUE(other.saved() == empty);
        EXPECT_TRUE(other.saved() == then);
        EXPECT_GT(failures, 8U);
    }
    EXPECT_EQ(allocator.live_bytes, 0U);
}

} // namespace
} // namespace drft::test
