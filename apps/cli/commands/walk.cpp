#include "command.hpp"

#include <drft/load/http.hpp>
#include <drft/world/streamed_world.hpp>

#include "base/internal/try.hpp"
#include "commands/no_collision.hpp"
#include "commands/ticks.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace drft::cli {
namespace {

constexpr double ground_radius = 8;

/// Each number has the fewest digits that read back as the same bits.
bool print_tick(std::uint64_t tick, const Character& character) {
    constexpr const char* states[] = {"grounded", "airborne", "sliding"};
    char line[128];
    char* end = std::to_chars(line, line + 20, tick).ptr;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        *end++ = ' ';
        end = std::to_chars(end, end + 30, character.position()[axis] + 0).ptr;
    }
    return std::printf("%.*s %s\n", static_cast<int>(end - line), line, states[static_cast<int>(character.state())]) >
           0;
}

class Walk final : public Command {
public:
    std::vector<Parameter> parameters() override {
        return {positional("FILE", location_, "A .drft file baked with a collider, or its http(s) URL"),
                {.names = "--from",
                 .value_name = "X,Y,Z",
                 .help = "Where the character's centre starts; it stands 0.95 m above the ground",
                 .read = [this](std::string_view text) { return read_start(text); },
                 .required = true},
                {.names = "--velocity",
                 .value_name = "VX,VZ",
                 .help = "The velocity that it tries for, in m/s and capped at 5; by default none",
                 .read = [this](std::string_view text) { return read_velocity(text); }},
                ticks_option(ticks_)};
    }

    Status run() override {
        FileSource file(location_.c_str());
        HttpSource url(location_.c_str());
        RangeSource& source = is_http_url(location_) ? static_cast<RangeSource&>(url) : file;
        // The radius bounds the memory, and a file without regions needs all that it needs.
        DRFT_TRY_ASSIGN(
            StreamedWorld world,
            StreamedWorld::create(source,
                                  {.paging = {.memory_budget = UINT64_MAX, .navigation = false, .ground_lookahead = 4},
                                   .lockstep = true}));
        Focus focus = {.position = character_->position(), .ground_radius = ground_radius};
        DRFT_TRY(world.wait_for_ground({&focus, 1}));
        if (world.colliders().count() == 0 && world.bodies().empty() &&
            std::ranges::all_of(world.pager().regions(),
                                [](const RegionState& region) { return is_empty(region.ground_bounds); }))
            return no_collision(source.name());
        for (std::uint64_t tick = 1; tick <= ticks_; ++tick) {
            // Its reach grows with its speed, as in a long fall.
            focus = {character_->position(), ground_radius + 2 * tick_seconds * length(character_->velocity())};
            DRFT_TRY(world.update({&focus, 1}));
            if (!world.ready()) DRFT_TRY(world.wait_for_ground({&focus, 1}));
            if (!world.bodies().empty()) DRFT_TRY(world.step(tick_seconds));
            DRFT_TRY(world.move(*character_, tick_seconds, {.velocity = velocity_}));
            if (!print_tick(tick, *character_)) return Error(ErrorCode::io, "cannot write the output");
        }
        return {};
    }

private:
    Status read_start(std::string_view text) {
        double numbers[3];
        DRFT_TRY(read_numbers(text, ',', numbers));
        DRFT_TRY_ASSIGN(character_, Character::create({numbers[0], numbers[1], numbers[2]}));
        return {};
    }

    Status read_velocity(std::string_view text) {
        double numbers[2];
        DRFT_TRY(read_numbers(text, ',', numbers));
        velocity_ = to_float(DVec3{numbers[0], 0, numbers[1]});
        if (!is_finite(velocity_)) return Error(ErrorCode::invalid_argument, "%s is too large", Quoted(text).c_str());
        return {};
    }

    std::string location_;
    std::optional<Character> character_;
    Vec3 velocity_;
    std::uint64_t ticks_ = 600;
};

const Registered<Walk>
    walk_command("walk",
                 "Walk the default character over a file's collision, and print \"tick x y z state\" for each tick");

} // namespace
} // namespace drft::cli
