#pragma once

#include <drft/base/allocator.hpp>

namespace drft {

namespace physics_detail {
struct SnapshotData;
}

/// A world's whole state in memory, for rollback: see `PhysicsWorld::save_snapshot`. Keep it and save into it again,
/// since only its first use copies everything.
///
/// It borrows the meshes and heightfields of the bodies that it holds, and the allocator of the world that saved it.
class PhysicsSnapshot {
public:
    bool empty() const { return !data_; }

private:
    friend class PhysicsWorld;

    Owned<physics_detail::SnapshotData> data_;
};

} // namespace drft
