#include "load/internal/probed_source.hpp"
#include "scenes/memory_backend.hpp"
#include "support/model_file.hpp"
#include "tests/load/hamlet.hpp"

namespace drft::test {
namespace {

using load_detail::ProbedSource;

TEST(ProbedSource, FindsAWorldAndSparesItsPagerTheFirstRequest) {
    ScriptedSource source(hamlet());
    ProbedSource probed(source, {});
    probed.finish_probing();
    ASSERT_TRUE(probed.has_regions());
    ASSERT_EQ(source.log.size(), 1U);

    Pager pager = must(Pager::create(probed));
    must(pager.finish({}));
    EXPECT_EQ(source.log.size(), 1U);
    Aabb bounds;
    for (const RegionState& region : pager.regions()) bounds = merge(bounds, region.drawn_bounds);
    EXPECT_EQ(pager.regions().size(), 16U);
    EXPECT_EQ(probed.region_bounds(), bounds);
}

TEST(ProbedSource, DoesNotHideThatTheFileWasReplaced) {
    ScriptedSource source(hamlet());
    ProbedSource probed(source, {});
    probed.finish_probing();
    source.file = "gone";
    scenes::MemoryBackend backend;
    Pager pager = must(Pager::create(probed, {.backend = &backend, .retry_seconds = 0}));
    EXPECT_TRUE(fails(pager.finish({}), ErrorCode::io, "replaced"));
}

TEST(ProbedSource, AModelOrABrokenFileHasNoRegions) {
    ModelFile model;
    model.add_square({}, 1);
    for (const std::string& file : {model.write(), hamlet().substr(0, 3000), std::string()}) {
        ScriptedSource fetched(file);
        MemorySource mapped(bytes_of(file));
        for (RangeSource* source : std::initializer_list<RangeSource*>{&fetched, &mapped}) {
            ProbedSource probed(*source, {});
            probed.finish_probing();
            EXPECT_FALSE(probed.has_regions());
            EXPECT_TRUE(is_empty(probed.region_bounds()));
        }
        EXPECT_TRUE(fetched.open.empty());
    }
}

} // namespace
} // namespace drft::test
