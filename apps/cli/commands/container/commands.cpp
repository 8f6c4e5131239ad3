// dump, pack and validate.

#include "base/internal/try.hpp"
#include "commands/container/collision_summary.hpp"
#include "commands/container/file_command.hpp"
#include "commands/container/json_form.hpp"
#include "import/internal/unicode.hpp"
#include "same_file.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

namespace drft::cli {
namespace {

template <class Integer>
Parameter limit_option(const char* name, Integer& target, const std::string& help) {
    const auto read = [&target](std::string_view text) -> Status {
        const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), target);
        if (failure == std::errc() && end == text.data() + text.size()) return {};
        return Error(ErrorCode::invalid_argument, "%s is not a whole number that fits", Quoted(text).c_str());
    };
    return {.names = name, .value_name = "N", .help = help + " (default " + std::to_string(target) + ")", .read = read};
}

/// From a file, a pipe, or standard input for "-".
Result<std::string> read_all(const std::string& path) {
    std::FILE* const file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
    std::string text;
    char block[1 << 16];
    while (file != nullptr && text.size() <= UINT32_MAX && std::feof(file) == 0 && std::ferror(file) == 0)
        text.append(block, std::fread(block, 1, sizeof block, file));
    const int failure = file == nullptr || std::ferror(file) != 0 ? errno : 0;
    if (file != nullptr && file != stdin) std::fclose(file);
    if (failure != 0) return Error(ErrorCode::io, "cannot read it: %s", std::strerror(failure));
    return text;
}

/// The reader of a container's own text forgives malformed UTF-8; in a source it would be a silent loss.
Status check_source_text(std::string_view text) {
    if (text.empty()) return Error(ErrorCode::malformed, "the file is empty");
    if (text.starts_with("DRFT"))
        return Error(ErrorCode::malformed, "this is a container already; `drft dump` gives its JSON");
    if (const std::size_t valid = import_detail::valid_utf8_bytes(text); valid != text.size())
        return Error(ErrorCode::malformed, "line %td is not UTF-8; save the file as UTF-8",
                     std::ranges::count(text.substr(0, valid), '\n') + 1);
    return {};
}

class Dump final : public FileCommand {
    std::vector<Parameter> parameters() override {
        return with_limits(
            {positional("FILE", path(), "A container"),
             flag("--lossless", lossless_,
                  "Add all that pack needs to give the same bytes (always so for a file with x chunks)")});
    }

    Status run() override {
        DRFT_TRY_ASSIGN(const AssetFile file, AssetFile::open(path().c_str(), {limits()}));
        return dump_json(file, lossless_, limits(), stdout);
    }

    bool lossless_ = false;
};

class Pack final : public FileCommand {
    std::vector<Parameter> parameters() override {
        Parameter output = output_option("-o,--output", "FILE", output_, "The container to write");
        output.required = true;
        return with_limits({positional("JSON", path(), "An asset in the JSON form, or - for standard input"), output});
    }

    Status run() override {
        const Status packed = pack();
        return packed ? packed : packed.error().within("%s", Quoted(path()).c_str());
    }

    Status pack() {
        if (same_file(path(), output_))
            return Error(ErrorCode::invalid_argument, "it is the output too; write somewhere else");
        DRFT_TRY_ASSIGN(std::string source, read_all(path()));
        if (std::optional<std::string> converted = import_detail::convert_to_utf8(source))
            source = std::move(*converted);
        DRFT_TRY(check_source_text(source));
        return pack_json(source, limits(), output_.c_str());
    }

    std::string output_;
};

class Validate final : public FileCommand {
    std::vector<Parameter> parameters() override { return with_limits({positional("FILE", path(), "A container")}); }

    Status run() override {
        const Quoted name(path());
        DRFT_TRY_ASSIGN(const AssetFile file, AssetFile::open(path().c_str(), {limits()}, {.meshes = false}));
        std::size_t count = 0;
        const auto print = [&](const char* fault) {
            ++count;
            std::puts(fault);
        };
        const Status searched = format_detail::find_faults(file, print, {limits()}, CollisionSummariser());
        if (!searched) return searched.error().within("%s", name.c_str());
        if (count != 0)
            return Error(ErrorCode::malformed, "%s opens, but has %zu %s", name.c_str(), count,
                         count == 1 ? "fault" : "faults");
        std::printf("%s has no faults\n", name.c_str());
        return {};
    }
};

const Registered<Dump> dump("dump", "Print a container as JSON");
const Registered<Pack> pack("pack", "Write a container from JSON");
const Registered<Validate> validate("validate", "List a container's faults, those that a reader tolerates too");

} // namespace

std::vector<Parameter> FileCommand::with_limits(std::vector<Parameter> own) {
    own.push_back(
        limit_option("--max-decoded-bytes", limits_.max_decoded_bytes, "The most that the file may expand to"));
    own.push_back(limit_option("--max-nesting", limits_.max_nesting, "How deep files may lie inside files"));
    own.push_back(limit_option("--max-json-depth", limits_.max_json_depth, "How deep embedded JSON may nest"));
    return own;
}

} // namespace drft::cli
