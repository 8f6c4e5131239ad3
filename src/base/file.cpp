#include <drft/base/file.hpp>

#include "base/internal/platform.hpp"
#include "base/internal/try.hpp"

namespace drft {

Result<MappedFile> MappedFile::open(const char* path) {
    MappedFile file;
    DRFT_TRY_ASSIGN(file.bytes_, platform::map_file(path));
    return file;
}

MappedFile::MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
    platform::unmap_file(std::exchange(bytes_, std::exchange(other.bytes_, {})));
    return *this;
}

MappedFile::~MappedFile() {
    platform::unmap_file(bytes_);
}

Status MemorySink::write(Bytes bytes) {
    if (!bytes_.append(bytes)) return out_of_memory("the bytes being written");
    return {};
}

struct OutputFile::State {
    void flush() {
        if (status) status = file.write({buffer, buffered});
        buffered = 0;
    }

    platform::PendingFile file;
    Status status; ///< The first failure is final.
    std::size_t buffered = 0;
    std::byte buffer[64 << 10];
};

Result<OutputFile> OutputFile::create(const char* path, Allocator* allocator) {
    OutputFile output;
    output.state_ = Owned<State>::make(allocator);
    if (!output.state_) return out_of_memory("an output file's buffer");
    DRFT_TRY(output.state_->file.open(path));
    return output;
}

Status OutputFile::write(Bytes bytes) {
    State& state = *state_;
    if (bytes.size() > sizeof state.buffer - state.buffered) state.flush();
    if (!state.status || bytes.empty()) return state.status;
    if (bytes.size() >= sizeof state.buffer) return state.status = state.file.write(bytes);
    std::memcpy(state.buffer + state.buffered, bytes.data(), bytes.size());
    state.buffered += bytes.size();
    return {};
}

Status OutputFile::commit() {
    state_->flush();
    return state_->status ? state_->file.publish() : state_->status;
}

} // namespace drft
