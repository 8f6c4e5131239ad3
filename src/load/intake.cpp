#include "load/intake.hpp"

#include "base/internal/try.hpp"

#include <algorithm>
#include <cinttypes>

namespace drft::load_detail {
namespace {

constexpr std::uint64_t read_bytes = 64 << 10;
/// Each costs the frame's thread a little when it is taken.
constexpr std::size_t most_arrivals = 256;

} // namespace

Status DecodeBudget::charge(std::uint64_t bytes) {
    for (std::uint64_t left = left_; bytes <= left;)
        if (left_.compare_exchange_weak(left, left - bytes)) return {};
    return Error(ErrorCode::limit_exceeded, "the file expands past max_decoded_bytes (%" PRIu64 ")", limit_);
}

Intake::Intake(ByteSource& source, const ReadOptions& options, DecodeBudget& budget, std::uint64_t quota,
               FunctionRef<Status(const ChunkTable&)> make_room)
    : source_(source), options_(options), budget_(budget), quota_(quota), make_room_(make_room),
      arrivals_(options.allocator), pieces_(options.allocator) {}

const Mesh* Intake::piece(std::uint32_t ordinal) const {
    return ordinal < pieces_.size() && pieces_[ordinal].listed ? &pieces_[ordinal].arrays.mesh : nullptr;
}

void Intake::stop(const Status& outcome) {
    if (outcome_) return;
    outcome_ = outcome;
    source_.close();
}

void Intake::run() {
    if (const Status status = pump(); !status) stop(status);
}

Error Intake::named(const Error& error) const {
    return *source_.name() != '\0' ? error.within("%s", source_.name()) : error;
}

Status Intake::pump() {
    if (!reader_) {
        DRFT_TRY_ASSIGN(reader_, StreamReader::create(*this, options_));
    }
    // As for a whole file, whatever follows the stated length is not read.
    const auto bytes_left = [&] {
        const std::uint64_t received = reader_->received_bytes();
        return received < ChunkTable::header_bytes ? ChunkTable::header_bytes - received
                                                   : std::max(reader_->total_bytes(), received) - received;
    };
    starved_ = false;
    for (std::uint64_t taken = 0; taken < quota_ && arrivals_.size() < most_arrivals && !starved_ && !cancelled();) {
        DRFT_TRY_ASSIGN(const Arrival arrival, source_.read(std::min(read_bytes, bytes_left())));
        if (const Status pushed = reader_->push(arrival.bytes); !pushed) return named(pushed.error());
        if (arrival.ended || bytes_left() == 0) {
            const Status ended = reader_->end();
            stop(ended ? ended : named(ended.error()));
            break;
        }
        taken += arrival.bytes.size();
        starved_ = arrival.bytes.empty();
    }
    return {};
}

Status Intake::on_table(const ChunkTable& table) {
    DRFT_TRY(make_room_(table));
    if (table.count("KITS") != 0 && !pieces_.resize(table.manifest().mesh_count)) return out_of_memory("a kit");
    table_ = &table;
    return {};
}

Status Intake::on_chunk(Chunk chunk) {
    if (const Kit* kit = chunk.get<Kit>())
        for (const std::uint32_t ordinal : kit->pieces) pieces_[ordinal].listed = true;
    if (is_mesh_code(chunk.entry().code) && piece(chunk.entry().ordinal) != nullptr)
        return keep_piece(std::move(chunk));
    if (!arrivals_.push_back(std::move(chunk))) return out_of_memory("a file's chunks");
    return {};
}

Status Intake::keep_piece(Chunk chunk) {
    Piece& piece = pieces_[chunk.entry().ordinal];
    if (const auto* quantised = chunk.get<QuantisedMesh>()) {
        DRFT_TRY(budget_.charge(quantised->size().decoded_bytes()));
        DRFT_TRY_ASSIGN(piece.arrays, quantised->decode(options_.allocator));
    } else if (const auto* mesh = chunk.get<Mesh>()) {
        piece.arrays.mesh = *mesh;
        piece.chunk = std::move(chunk);
    }
    return {};
}

} // namespace drft::load_detail
