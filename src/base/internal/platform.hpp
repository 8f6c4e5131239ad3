#pragma once

#include <drft/base/file.hpp>

#include <cstddef>
#include <cstdint>

// All that the run-time libraries ask of the operating system. platform_posix.cpp is the one implementation.

namespace drft::platform {

void* allocate(std::size_t bytes, std::size_t alignment);
void deallocate(void* block);

Result<Bytes> map_file(const char* path);
void unmap_file(Bytes mapping);
/// Takes the pages round `part` of a mapped file out of this process's memory. They are read again when next used.
void page_out(Bytes mapping, Bytes part);

/// A file being written, which takes its name only when it is published.
class PendingFile {
public:
    PendingFile() = default;
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    /// Discards it unless it was published.
    ~PendingFile();

    Status open(const char* path);
    Status write(Bytes bytes);
    Status publish();

private:
    static constexpr std::size_t path_capacity = 4096;
    Error failure(int error_number) const;
    bool name_temporary(bool (*create)(PendingFile&));

    int descriptor_ = -1;
    bool direct_ = false;
    char path_[path_capacity] = {};
    char temporary_[path_capacity + 64] = {}; ///< Empty while the file has no name.
};

struct Thread {
    void (*entry)(Thread&) = nullptr;
    std::uintptr_t handle = 0;
};

/// `thread` must stay where it is until it is joined.
Status start_thread(Thread& thread);
void join_thread(Thread& thread);
void yield_thread();
unsigned processor_count();

} // namespace drft::platform
