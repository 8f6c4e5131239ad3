#include <drft/base/allocator.hpp>

#include "base/internal/platform.hpp"

namespace drft {
namespace {

class SystemAllocator final : public Allocator {
public:
    void* allocate(std::size_t bytes, std::size_t alignment) override { return platform::allocate(bytes, alignment); }
    void deallocate(void* block, std::size_t, std::size_t) override { platform::deallocate(block); }
};

} // namespace

Allocator& default_allocator() {
    static constinit SystemAllocator stateless;
    return stateless;
}

} // namespace drft
