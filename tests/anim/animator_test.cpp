#include "anim/internal/animator.hpp"
#include "support/check.hpp"

#include <cmath>

namespace drft::test {
namespace {

using namespace format_detail;
using anim_detail::Animator;

/// A chunk of records, with the bytes that it borrows.
struct RecordChunk {
    template <class Record>
    explicit RecordChunk(std::span<const Record> records)
        : payload(must(encode_payload(records))), chunk(must(Chunk::read(Record::code, payload))) {}

    Array<std::byte> payload;
    Chunk chunk;
};

TEST(Animator, ListsOnlyTheNodeClipsThatHaveNoJointClip) {
    const ClipRecord records[] = {{"with joints", 1, 0}, {"alone", 2}};
    const RecordChunk clips{std::span<const ClipRecord>(records)};
    Animator animator(nullptr);
    must(animator.add(clips.chunk, 0));
    ASSERT_EQ(animator.clips().size(), 1U);
    EXPECT_EQ(animator.clips()[0].name, "alone");
    EXPECT_EQ(animator.clips()[0].duration, 2);
}

TEST(Animator, PassesOverAnUnknownVersionAndOrdinalsPastTheFile) {
    const MorphRecord records[] = {{.mesh = 1, .node = 7}, {.mesh = 2, .node = 8}};
    RecordChunk morphs{std::span<const MorphRecord>(records)};
    Animator animator(nullptr), later(nullptr);
    must(animator.add(morphs.chunk, 2));
    EXPECT_EQ(animator.binding(1).weight_node, 7U);
    EXPECT_EQ(animator.binding(2).weight_node, anim_detail::MeshBinding::no_node);

    morphs.payload[0] = std::byte{99};
    must(later.add(morphs.chunk, 2));
    EXPECT_EQ(later.binding(1).weight_node, anim_detail::MeshBinding::no_node);
}

TEST(Animator, FixedWeightsHoldUntilTheyAreHandedBack) {
    Animator animator(nullptr);
    const float weights[] = {0.5F, 2}, broken[] = {NAN};
    must(animator.fix_morph_weights(weights));
    EXPECT_TRUE(fails(animator.fix_morph_weights(broken), ErrorCode::invalid_argument, "not finite"));
    ASSERT_EQ(animator.morph_weights(3).size(), 2U);
    EXPECT_EQ(animator.morph_weights(3)[1], 2);
    must(animator.fix_morph_weights({}));
    EXPECT_TRUE(animator.morph_weights(3).empty());
}

} // namespace
} // namespace drft::test
