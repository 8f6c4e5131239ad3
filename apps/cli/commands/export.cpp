#include <drft/bake/export.hpp>
#include <drft/format/reader.hpp>

#include "base/internal/try.hpp"
#include "command.hpp"
#include "same_file.hpp"

#include <cinttypes>
#include <cstdio>

namespace drft::cli {
namespace {

class Export final : public Command {
public:
    std::vector<Parameter> parameters() override {
        Parameter output = output_option("-o,--output", "FILE", output_, "The GLB to write");
        output.required = true;
        return {positional("FILE", input_, "A .drft file"), output};
    }

    Status run() override {
        if (same_file(input_, output_))
            return Error(ErrorCode::invalid_argument, "%s is the file being exported; write somewhere else",
                         Quoted(output_).c_str());
        DRFT_TRY_ASSIGN(const AssetFile file, AssetFile::open(input_.c_str()));
        DRFT_TRY_ASSIGN(OutputFile output, OutputFile::create(output_.c_str()));
        const Result<ExportReport> report = export_glb(file.asset(), output);
        if (!report) return report.error().within("%s", Quoted(input_).c_str());
        DRFT_TRY(output.commit());
        for (const std::string& what : report->dropped) warn("dropped " + what);
        std::printf("%s: %" PRIu64 " bytes\n", printable(output_).c_str(), report->bytes);
        return {};
    }

private:
    std::string input_, output_;
};

const Registered<Export> export_command("export", "Write a .drft file back as binary glTF");

} // namespace
} // namespace drft::cli
