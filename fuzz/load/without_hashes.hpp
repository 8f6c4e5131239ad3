#pragma once

#include "tests/format/reseal.hpp"

#include <cstdint>
#include <string>

/// The hashes would stop nearly every mutation at the door.
inline std::string without_hashes(const std::uint8_t* data, std::size_t size) {
    std::string file(reinterpret_cast<const char*>(data), size);
    if (const std::size_t at = file.find("xSUM"); at != file.npos) file[at + 1] = 's';
    drft::test::reseal(std::as_writable_bytes(std::span(file)));
    return file;
}
