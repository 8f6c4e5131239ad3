#pragma once

#include <drft/base/tasks.hpp>
#include <drft/format/stream_reader.hpp>
#include <drft/load/source.hpp>

#include <atomic>
#include <optional>

namespace drft::load_detail {

/// What a file may still expand to. Shared between threads.
class DecodeBudget {
public:
    explicit DecodeBudget(std::uint64_t limit) : limit_(limit), left_(limit) {}

    Status charge(std::uint64_t bytes);
    void refund(std::uint64_t bytes) { left_ += bytes; }
    std::uint64_t left() const { return left_; }

private:
    std::uint64_t limit_;
    std::atomic<std::uint64_t> left_;
};

/// The job that turns a source's bytes into checked chunks. Each run takes what has come, up to a quota. Its owner
/// touches it only while it is idle, except for the table once that has been seen, and `piece`.
class Intake final : public Job, private StreamHandler {
public:
    Intake(ByteSource& source, const ReadOptions& options, DecodeBudget& budget, std::uint64_t quota,
           FunctionRef<Status(const ChunkTable&)> make_room);

    const ChunkTable* table() const { return table_; }
    std::uint64_t received_bytes() const { return reader_ ? reader_->received_bytes() : 0; }
    /// The last run stopped because the source had nothing more for now.
    bool starved() const { return starved_; }
    /// Set once the source has been closed.
    const std::optional<Status>& outcome() const { return outcome_; }
    /// For the owner to take and clear. Kit pieces are not among them.
    Array<Chunk>& arrivals() { return arrivals_; }

    /// From any thread, for a piece that an assembly among the arrivals names.
    const Mesh* piece(std::uint32_t ordinal) const;
    void free_pieces() { pieces_ = {}; }

    void wait_for_bytes() { source_.wait(0.1); }
    /// Closes the source, unless the stream has ended already.
    void stop(const Status& outcome);

private:
    struct Piece {
        bool listed = false;
        std::optional<Chunk> chunk;
        OwnedMesh arrays;
    };

    void run() override;
    Status pump();
    Error named(const Error& error) const;
    Status on_table(const ChunkTable& table) override;
    Status on_chunk(Chunk chunk) override;
    Status keep_piece(Chunk chunk);

    ByteSource& source_;
    ReadOptions options_;
    DecodeBudget& budget_;
    std::uint64_t quota_;
    FunctionRef<Status(const ChunkTable&)> make_room_;
    std::optional<StreamReader> reader_;
    const ChunkTable* table_ = nullptr;
    Array<Chunk> arrivals_;
    Array<Piece> pieces_;
    std::optional<Status> outcome_;
    bool starved_ = false;
};

} // namespace drft::load_detail
