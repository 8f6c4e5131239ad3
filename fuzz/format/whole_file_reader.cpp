#include "tests/format/exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const drft::Bytes bytes = std::as_bytes(std::span(data, size));
    drft::test::exercise_file(bytes);
    return 0;
}
