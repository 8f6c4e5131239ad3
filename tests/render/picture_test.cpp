#include <drft/render/picture.hpp>

#include "support/check.hpp"
#include "support/folders.hpp"

namespace drft::test {
namespace {

TEST(PagedPicture, AWorldThatIsCutShortIsRefused) {
    const std::string file = read_file(source_path("tests/fixtures/world-1.drft"));
    MemorySource whole(bytes_of(file)), cut(bytes_of(file).first(file.size() / 10));
    EXPECT_TRUE(render_image(whole, {.width = 512, .height = 256}));
    const Result<Image> picture = render_image(cut, {.width = 512, .height = 256});
    ASSERT_FALSE(picture);
    EXPECT_TRUE(contains(picture.error().message(), "the file ends before"));
}

} // namespace
} // namespace drft::test
