#include "command.hpp"

#include <drft/collide/collider_set_queries.hpp>
#include <drft/world/file_bodies.hpp>
#include <drft/world/file_collision.hpp>

#include "base/internal/try.hpp"
#include "commands/no_collision.hpp"
#include "import/internal/unicode.hpp"

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>

#include <unistd.h>

namespace drft::cli {
namespace {

/// Calls `take` for each line of standard input. Answers are flushed before each wait, so that another program can
/// hold a conversation over pipes.
Status for_each_line(FunctionRef<Status(std::string_view)> take) {
    constexpr std::size_t longest_line = 1 << 16;
    std::string pending;
    std::size_t number = 0;
    const auto take_numbered = [&](std::string_view line) -> Status {
        if (++number == 1) {
            const import_detail::TextEncoding encoding = import_detail::encoding_of(line);
            if (!encoding.is_utf8())
                return Error(ErrorCode::unsupported, "the input is %.6s; save it as UTF-8", encoding.name.data());
            line.remove_prefix(encoding.mark_bytes);
        }
        if (const Status taken = take(line); !taken) return taken.error().within("line %zu of the input", number);
        return {};
    };
    for (bool after_return = false;;) {
        std::fflush(stdout);
        char block[1 << 16];
        const ssize_t size = read(STDIN_FILENO, block, sizeof block);
        if (size == 0) return pending.empty() ? Status() : take_numbered(pending);
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) return Error(ErrorCode::io, "cannot read the input: %s", std::strerror(errno));
        for (const char letter : std::string_view(block, static_cast<std::size_t>(size))) {
            if (std::exchange(after_return, letter == '\r') && letter == '\n') continue;
            if (letter != '\n' && letter != '\r') {
                pending += letter;
                continue;
            }
            DRFT_TRY(take_numbered(pending));
            pending.clear();
        }
        if (pending.size() > longest_line)
            return Error(ErrorCode::limit_exceeded, "line %zu of the input is over 64 KiB long", number + 1);
    }
}

/// Each number has the fewest digits that read back as the same bits.
void print_hit(double fraction, DVec3 position, Vec3 normal) {
    char line[256];
    char* end = line;
    const auto add = [&](auto number) {
        end = std::to_chars(end, line + sizeof line - 1, number + 0).ptr;
        *end++ = ' ';
    };
    for (const double number : {fraction, position.x, position.y, position.z}) add(number);
    for (const float number : {normal.x, normal.y, normal.z}) add(number);
    end[-1] = '\n';
    std::fwrite(line, 1, static_cast<std::size_t>(end - line), stdout);
}

class Cast final : public Command {
public:
    std::vector<Parameter> parameters() override {
        return {positional("FILE", path_, "A .drft file baked with a collider"),
                {.names = "--sphere",
                 .value_name = "R",
                 .help = "Sweep a sphere of this radius, not a ray",
                 .read = [this](std::string_view text) { return read_shape(text, 1); }},
                {.names = "--capsule",
                 .value_name = "R,HALF_HEIGHT",
                 .help = "Sweep an upright capsule; the half height leaves out the caps",
                 .read = [this](std::string_view text) { return read_shape(text, 2); }}};
    }

    Status run() override {
        DRFT_TRY_ASSIGN(const LazyFile file, LazyFile::open(path_.c_str()));
        const Result<FileCollision> collision = FileCollision::open(file);
        if (!collision) return collision.error().within("%s", Quoted(path_).c_str());
        const Result<FileBodies> bodies = FileBodies::open(file);
        if (!bodies) return bodies.error().within("%s", Quoted(path_).c_str());
        Array<Collider> colliders;
        if (!colliders.append(collision->colliders())) return out_of_memory("the collision");
        DRFT_TRY(bodies->append_colliders(colliders));
        if (colliders.empty()) return no_collision(Quoted(path_).c_str());
        DRFT_TRY_ASSIGN(const ColliderSet set, ColliderSet::create(colliders));
        return for_each_line([&](std::string_view line) -> Status {
            line = line.substr(0, line.find('#'));
            if (line.find_first_not_of(" \t") == std::string_view::npos) return {};
            double numbers[6];
            if (const Status read = read_numbers(line, ' ', numbers); !read)
                return Error(ErrorCode::malformed, "%s is not the six numbers ox oy oz dx dy dz", Quoted(line).c_str());
            const DVec3 origin = {numbers[0], numbers[1], numbers[2]}, delta = {numbers[3], numbers[4], numbers[5]};
            const auto hit = shape_ ? cast_shape(shape_, {origin}, delta, set) : cast_ray(set, {origin, delta});
            if (hit)
                print_hit(hit->fraction, origin + delta * hit->fraction, hit->normal);
            else
                std::fputs("miss\n", stdout);
            return {};
        });
    }

private:
    Status read_shape(std::string_view text, std::size_t count) {
        if (shape_) return Error(ErrorCode::invalid_argument, "give --sphere or --capsule, not both");
        double sizes[2] = {};
        DRFT_TRY(read_numbers(text, ',', {sizes, count}));
        DRFT_TRY_ASSIGN(shape_, count == 1 ? ConvexShape::sphere(sizes[0]) : ConvexShape::capsule(sizes[0], sizes[1]));
        return {};
    }

    std::string path_;
    ConvexShape shape_;
};

const Registered<Cast> cast_command("cast",
                                    "For each input line \"ox oy oz dx dy dz\", sweep from o to o + d against a file's "
                                    "collision, and print \"miss\" or \"fraction px py pz nx ny nz\"");

} // namespace
} // namespace drft::cli
