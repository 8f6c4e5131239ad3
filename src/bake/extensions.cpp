#include "bake/extensions.hpp"

#include "bake/baking.hpp"

#include <cstring>

namespace drft::bake_detail {
namespace {

constexpr std::uint32_t version = 1;

/// Stored as it lies in memory, which for these has no padding.
template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

struct RecordWriter {
    std::vector<std::byte> bytes;

    void operator()(const auto&... values) { (put(values), ...); }

    void append(Bytes more) {
        bytes.insert(bytes.end(), more.begin(), more.end());
        bytes.resize((bytes.size() + 3) / 4 * 4);
    }
    template <class T>
    void put(const T& value) {
        if constexpr (Plain<T>) {
            append(std::as_bytes(std::span(&value, 1)));
        } else if constexpr (requires { T::fields(value, *this); }) {
            T::fields(value, *this);
        } else {
            put(static_cast<std::uint32_t>(value.size()));
            if constexpr (Plain<typename T::value_type>)
                append(std::as_bytes(std::span(value)));
            else
                for (const auto& item : value) put(item);
        }
    }
};

struct RecordReader {
    Bytes rest;
    bool whole = true;

    void operator()(auto&... values) { (get(values), ...); }

    void take(void* out, std::size_t size) {
        const std::size_t padded = (size + 3) / 4 * 4;
        whole = whole && padded <= rest.size();
        if (!whole || size == 0) return;
        std::memcpy(out, rest.data(), size);
        rest = rest.subspan(padded);
    }
    template <class T>
    void get(T& value) {
        if constexpr (Plain<T>) {
            take(&value, sizeof value);
        } else if constexpr (requires { T::fields(value, *this); }) {
            T::fields(value, *this);
        } else {
            using Item = typename T::value_type;
            std::uint32_t count = 0;
            get(count);
            if constexpr (Plain<Item>) {
                whole = whole && count <= rest.size() / sizeof(Item);
                value.resize(whole ? count : 0);
                take(value.data(), value.size() * sizeof(Item));
            } else {
                while (whole && value.size() < count) get(value.emplace_back());
            }
        }
    }
};

} // namespace

template <class Record>
void add_records(Baking& baking, const std::vector<Record>& records) {
    if (records.empty()) return;
    RecordWriter writer;
    writer(version, records);
    // Morph deltas can be large, and are of no use before their meshes.
    const ChunkPlace place = std::is_same_v<Record, MorphRecord> ? ChunkPlace::end : ChunkPlace::before_meshes;
    baking.add_extension(Record::code, baking.keep(std::move(writer.bytes)), place);
}

template <class Record>
Result<std::vector<Record>> read_records(Bytes payload) {
    RecordReader reader = {payload};
    std::uint32_t stored_version = version;
    reader(stored_version);
    if (stored_version != version)
        return Error(ErrorCode::unsupported, "its %.4s chunk has version %u, and this release reads %u",
                     Record::code.letters, stored_version, version);
    std::vector<Record> records;
    reader(records);
    if (!reader.whole) return Error(ErrorCode::malformed, "its %.4s chunk is cut short", Record::code.letters);
    return records;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DRFT_DEFINE_RECORDS(Record)                                                                                    \
    template void add_records(Baking&, const std::vector<Record>&);                                                    \
    template Result<std::vector<Record>> read_records(Bytes)
// NOLINTEND(bugprone-macro-parentheses)

DRFT_DEFINE_RECORDS(OriginRecord);
DRFT_DEFINE_RECORDS(CameraRecord);
DRFT_DEFINE_RECORDS(PlacementRecord);
DRFT_DEFINE_RECORDS(MorphRecord);
DRFT_DEFINE_RECORDS(RigRecord);
DRFT_DEFINE_RECORDS(ClipRecord);

} // namespace drft::bake_detail
