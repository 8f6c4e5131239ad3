drft_test(world USES world BORROWS ../load/hamlet.cpp ../format/exercise.cpp)
