#include "base/internal/decode_budget.hpp"
#include "support/check.hpp"

#include <thread>

namespace drft::test {
namespace {

TEST(DecodeBudget, ARefusalChargesNothingAndARefundMakesRoom) {
    DecodeBudget budget(100);
    must(budget.charge(6, 10, "a list"));
    EXPECT_TRUE(fails(budget.charge(41, 1, "an accessor"), ErrorCode::limit_exceeded,
                      "an accessor would pass the limit of 100 bytes (max_decoded_bytes)"));
    EXPECT_FALSE(budget.charge(std::uint64_t{1} << 63, 2, "a product that wraps to 0"));
    EXPECT_EQ(budget.used(), 60U);
    budget.refund(1);
    must(budget.charge(41));
    EXPECT_EQ(budget.left(), 0U);
    EXPECT_TRUE(budget.charge(UINT64_MAX, 0, "empty items"));
}

TEST(DecodeBudget, ThreadsTogetherAreGrantedExactlyTheLimit) {
    DecodeBudget budget(300'000);
    std::atomic<std::uint64_t> granted = 0;
    std::thread threads[4];
    for (std::thread& thread : threads)
        thread = std::thread([&] {
            while (budget.charge(3)) granted += 3;
        });
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(granted, 300'000U);
}

} // namespace
} // namespace drft::test
