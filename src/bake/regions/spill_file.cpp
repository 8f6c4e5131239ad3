#include "bake/regions/spill_file.hpp"

#include "base/internal/platform.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace drft::bake_detail {
namespace {

constexpr std::uint64_t largest_file = std::uint64_t{1} << 32;

std::string temporary_folder() {
    const char* named = std::getenv("TMPDIR");
    return named != nullptr && *named != '\0' ? named : "/tmp";
}

Error failure() {
    const char* reason = std::strerror(errno);
    return {ErrorCode::io, "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
            Quoted(temporary_folder()).c_str(), reason};
}

} // namespace

Error too_large_for_a_file(double bytes) {
    return {ErrorCode::limit_exceeded,
            "the world would take over %.1f GiB, and a file holds 4: bake it with --native-only, --simplify or "
            "--collider none, or as several files",
            bytes / (1 << 30) - 0.05};
}

SpillFile::~SpillFile() {
    platform::unmap_file(mapping_);
    if (descriptor_ >= 0) close(descriptor_);
}

Status SpillFile::open() {
    std::string path = temporary_folder() + "/drft-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) return failure();
    unlink(path.c_str());
    const void* mapping = mmap(nullptr, largest_file, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (mapping == MAP_FAILED) return failure();
    mapping_ = {static_cast<const std::byte*>(mapping), largest_file};
    return {};
}

Result<Bytes> SpillFile::keep(Bytes bytes) {
    const std::uint64_t start = size_.fetch_add((bytes.size() + 63) / 64 * 64);
    if (start + bytes.size() > largest_file) return too_large_for_a_file(1.02 * largest_file);
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t written =
            pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(start + done));
        if (written < 0 && errno != EINTR) return failure();
        done += written > 0 ? static_cast<std::size_t>(written) : 0;
    }
    return mapping_.subspan(start, bytes.size());
}

void SpillFile::page_out(Bytes copy) const {
    platform::page_out(mapping_, copy);
}

} // namespace drft::bake_detail
