// Rollback netcode in miniature. A client hears each of a player's inputs six ticks late, so it guesses that the
// last one is still held. When a guess proves wrong it restores that tick and plays forward again. It ends with the
// same bits as a server that knew every input on time.

#include <drft/physics/character.hpp>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int ticks = 360, delay = 6;

template <class T>
T check(drft::Result<T> result) {
    if (!result) {
        std::fprintf(stderr, "%s\n", result.error().message());
        std::exit(1);
    }
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}

struct Buttons {
    float forward = 0, sideways = 0;
    bool jump = false;
    friend bool operator==(Buttons, Buttons) = default;
};

Buttons player(int tick) {
    return {.forward = tick < 250 ? 4.0F : 0, .sideways = tick / 40 % 2 == 0 ? 0.5F : -0.5F, .jump = tick % 100 > 80};
}

struct Snapshot {
    drft::PhysicsSnapshot world;
    drft::Array<std::byte> character;
};

/// A floor, a wall of crates, and a character who runs at it.
struct Game {
    Game() {
        check(world.add_body(check(drft::ConvexShape::box({50, 1, 50})),
                             {.kind = drft::BodyKind::fixed, .pose = {{0, -1, 0}}}));
        const drft::ConvexShape crate = check(drft::ConvexShape::box({0.3F, 0.3F, 0.3F}));
        for (int row = 0; row < 4; ++row)
            for (int column = -2; column <= 2; ++column)
                check(world.add_body(crate, {.pose = {{4, 0.3 + 0.6 * row, 0.62 * column}}, .density = 60}));
    }

    void advance(Buttons buttons) {
        check(world.step(1.0 / 60));
        check(character.move(world, 1.0 / 60,
                             {.velocity = {buttons.forward, 0, buttons.sideways}, .jump = buttons.jump}));
    }
    void save(Snapshot& snapshot) {
        check(world.save_snapshot(snapshot.world));
        check(character.save(snapshot.character));
    }
    void restore(const Snapshot& snapshot) {
        check(world.restore_snapshot(snapshot.world));
        check(character.restore(snapshot.character));
    }

    drft::PhysicsWorld world = check(drft::PhysicsWorld::create());
    drft::Character character = check(drft::Character::create({0, 1, 0}));
};

} // namespace

int main() {
    Game server, client;
    for (int tick = 0; tick < ticks; ++tick) server.advance(player(tick));

    Snapshot before_tick[delay + 1];
    Buttons guess;
    int next_tick = 0, rollbacks = 0;
    for (int now = 0; now < ticks + delay; ++now) {
        if (const int heard = now - delay; heard >= 0 && player(heard) != guess) {
            guess = player(heard);
            client.restore(before_tick[heard % (delay + 1)]);
            next_tick = heard;
            ++rollbacks;
        }
        for (; next_tick <= now && next_tick < ticks; ++next_tick) {
            client.save(before_tick[next_tick % (delay + 1)]);
            client.advance(guess);
        }
    }

    std::printf("server %016" PRIx64 "\nclient %016" PRIx64 ", after %d rollbacks\n", server.world.fingerprint(),
                client.world.fingerprint(), rollbacks);
    const bool agree = server.world.fingerprint() == client.world.fingerprint() &&
                       server.character.position() == client.character.position();
    return agree ? 0 : 1;
}
