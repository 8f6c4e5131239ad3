#include "packing.hpp"

#include <zlib.h>

#include <cstdint>

namespace drft::test {
namespace {

std::uint32_t checksum(const std::string& contents) {
    return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size()));
}

/// Raw deflate: zlib's output without its header and checksum.
std::string deflated(const std::string& contents) {
    uLongf size = compressBound(contents.size());
    std::string packed(size, '\0');
    compress2(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(contents.data()),
              contents.size(), 1);
    return packed.substr(2, size - 6);
}

std::uint32_t size_of(const std::string& bytes) {
    return static_cast<std::uint32_t>(bytes.size());
}

} // namespace

std::string zip_of(const Entries& entries) {
    using Short = std::uint16_t;
    std::string body, directory;
    for (const auto& [name, contents] : entries) {
        const std::string packed = deflated(contents);
        const std::string facts = raw(Short{20}, Short{0}, Short{8}, 0x00210000, checksum(contents), size_of(packed),
                                      size_of(contents), static_cast<Short>(name.size()), Short{0});
        directory.append("PK\1\2")
            .append(raw(Short{20}))
            .append(facts)
            .append(10, '\0')
            .append(raw(size_of(body)))
            .append(name);
        body.append("PK\3\4").append(facts).append(name).append(packed);
    }
    const auto count = static_cast<Short>(entries.size());
    return body + directory + "PK\5\6" + raw(0, count, count, size_of(directory), size_of(body), Short{0});
}

std::string gzip_of(const std::string& contents) {
    return raw(0x00088B1F, 0, std::uint16_t{0}) + deflated(contents) + raw(checksum(contents), size_of(contents));
}

std::string package_of(const std::string& model, Entries others) {
    others.emplace_back("_rels/.rels",
                        "<Relationships><Relationship Target='/3D/root.model' "
                        "Type='http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>");
    others.emplace_back("3D/root.model", model);
    return zip_of(others);
}

} // namespace drft::test
