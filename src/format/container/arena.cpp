#include "format/internal/arena.hpp"

namespace drft::format_detail {

Arena::~Arena() {
    while (last_ != nullptr) {
        Block* const block = std::exchange(last_, last_->previous);
        allocator_or_default(allocator_).deallocate(block, block->bytes, alignof(Block));
    }
}

void* Arena::allocate(std::size_t bytes) {
    bytes = (bytes + alignof(Block) - 1) / alignof(Block) * alignof(Block);
    if (bytes > free_.size()) {
        const bool alone = bytes > next_block_bytes_ / 2;
        const std::size_t room = alone ? bytes : next_block_bytes_;
        void* memory = allocator_or_default(allocator_).allocate(sizeof(Block) + room, alignof(Block));
        if (memory == nullptr) return nullptr;
        last_ = new (memory) Block{last_, sizeof(Block) + room};
        if (alone) return last_ + 1;
        free_ = {reinterpret_cast<std::byte*>(last_ + 1), room};
        if (next_block_bytes_ < (64 << 10)) next_block_bytes_ *= 2;
    }
    return std::exchange(free_, free_.subspan(bytes)).data();
}

} // namespace drft::format_detail
