#include "support/check.hpp"
#include "support/process.hpp"

namespace drft::test {
namespace {

TEST(CommandLine, HelpAndVersionSucceed) {
    const Finished help = run_drft({"--help"}), version = run_drft({"--version"});
    EXPECT_EQ(help.status, 0);
    EXPECT_TRUE(contains(help.out, "Usage"));
    EXPECT_EQ(version.status, 0);
    EXPECT_TRUE(version.out.starts_with("drft 0."));
}

TEST(CommandLine, WrongUsageIsStatusTwo) {
    EXPECT_EQ(run_drft({}).status, 2);
    const Finished unknown = run_drft({"fry"});
    EXPECT_EQ(unknown.status, 2);
    EXPECT_EQ(unknown.out, "");
    EXPECT_TRUE(contains(unknown.err, "fry"));
}

TEST(CommandLine, ADashIsNoOutputFile) {
    for (const auto& [command, option] : {std::pair("bake", "-o"),
                                          {"bake", "--report"},
                                          {"bake", "--depfile"},
                                          {"export", "-o"},
                                          {"pack", "-o"},
                                          {"render", "-o"}}) {
        const Finished refused = run_drft({command, "input", option, "-"});
        EXPECT_EQ(refused.status, 2) << command << ' ' << option;
        EXPECT_TRUE(contains(refused.err, "a file's name, not \"-\"")) << refused.err;
    }
}

} // namespace
} // namespace drft::test
