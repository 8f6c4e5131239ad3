#include "broad_phase.hpp"

#include <BulletCollision/BroadphaseCollision/btDbvt.h>

#include <vector>

namespace drft::bench {
namespace {

btDbvtVolume volume(const Aabb& box) {
    return btDbvtVolume::FromMM({box.min.x, box.min.y, box.min.z}, {box.max.x, box.max.y, box.max.z});
}

/// The bare tree, with no collision objects.
class Bullet final : public BroadPhase {
public:
    explicit Bullet(std::span<const Aabb> boxes) : boxes_(boxes), leaves_(boxes.size()) {}

    void add(std::size_t region) override {
        for (std::size_t i = region * region_boxes; i < (region + 1) * region_boxes; ++i)
            leaves_[i] = tree_.insert(volume(boxes_[i]), nullptr);
    }
    void remove(std::size_t region) override {
        for (std::size_t i = region * region_boxes; i < (region + 1) * region_boxes; ++i) tree_.remove(leaves_[i]);
    }
    void optimise() override { tree_.optimizeTopDown(); }

    std::uint64_t count_overlaps(std::span<const Aabb> queries) override {
        struct Counter : btDbvt::ICollide {
            using btDbvt::ICollide::Process;
            void Process(const btDbvtNode*) override { ++count; }
            std::uint64_t count = 0;
        } counter;
        btNodeStack stack;
        for (const Aabb& query : queries) tree_.collideTVNoStackAlloc(tree_.m_root, volume(query), stack, counter);
        return counter.count;
    }

private:
    std::span<const Aabb> boxes_;
    std::vector<btDbvtNode*> leaves_;
    btDbvt tree_;
};

} // namespace

std::unique_ptr<BroadPhase> make_bullet(std::span<const Aabb> boxes) {
    return std::make_unique<Bullet>(boxes);
}

} // namespace drft::bench
