drft_test(world USES world BORROWS ../load/pager/hamlet.cpp)
