#include "tests/format/exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const drft::Bytes bytes = std::as_bytes(std::span(data, size));
    drft::test::exercise_stream(bytes, size == 0 ? 0 : data[size - 1]);
    return 0;
}
