// Any payload: runs of records, whose fields are coded as columns of differences, and plain bytes between them.

#include "format/internal/decoder.hpp"

#include <algorithm>

namespace drft::format_detail {
namespace {

constexpr std::uint32_t most_layouts = 16;

/// The runs of one layout share a table, in which each takes up where the one before stopped.
struct RecordTable {
    FieldType types[most_fields];
    std::uint8_t orders[most_fields]; ///< How many times each column was differenced.
    std::uint8_t twins[most_fields], length_bits[most_fields];
    std::uint32_t field_count = 0, record_bytes = 0;
    std::uint64_t record_count = 0;
    const std::uint32_t* next = nullptr;

    bool read_layout(Decoder& decoder) {
        field_count = decoder.bits(6) + 1;
        for (std::uint32_t i = 0; i < field_count; ++i) {
            record_bytes += bytes_of(types[i] = static_cast<FieldType>(decoder.bits(2)));
            orders[i] = static_cast<std::uint8_t>(decoder.bits(2));
            if (orders[i] != twin_order) continue;
            twins[i] = static_cast<std::uint8_t>(decoder.bits(6));
            if (twins[i] > i || (twins[i] == i && i < 3)) return false;
            if (twins[i] == i) length_bits[i] = static_cast<std::uint8_t>(decoder.bits(5));
        }
        return true;
    }

    void follow_earlier_fields(std::span<std::uint32_t> rows, std::size_t field) const {
        std::uint32_t value = 0;
        for (std::size_t i = field; i < rows.size(); i += field_count)
            rows[i] = value = twins[field] != field
                                  ? rows[i] ^ rows[i - field + twins[field]]
                                  : unzigzag(rows[i]) + last_component(&rows[i - 3], length_bits[field], value);
    }

    Status read_columns(Decoder& decoder) {
        DRFT_TRY_ASSIGN(const std::span<std::uint32_t> rows, decoder.rows(record_count, field_count));
        for (std::size_t field = 0; field < field_count; ++field) {
            if (orders[field] == twin_order) follow_earlier_fields(rows, field);
            if (orders[field] == twin_order || (orders[field] == 0 && types[field] != FieldType::scaled)) continue;
            std::uint32_t slope = 0, value = 0;
            for (std::size_t i = field; i < rows.size(); i += field_count) {
                slope = (orders[field] >= 2 ? slope : 0) + unzigzag(rows[i]);
                rows[i] = value = (orders[field] >= 1 ? value : 0) + slope;
            }
        }
        next = rows.data();
        return {};
    }

    std::byte* write(std::uint32_t count, float step, std::byte* out) {
        for (; count != 0; --count)
            for (std::uint32_t field = 0; field < field_count; ++field) {
                const std::uint32_t value =
                    types[field] == FieldType::scaled ? std::bit_cast<std::uint32_t>(scaled_value(*next, step)) : *next;
                ++next;
                for (std::uint32_t i = 0; i < bytes_of(types[field]); ++i)
                    *out++ = static_cast<std::byte>(value >> 8 * i);
            }
        return out;
    }
};

struct RecordRun {
    std::uint32_t gap, layout, count, exponent;
};

Error overlong_records() {
    return malformed("its compressed records do not fit their payload");
}

} // namespace

Result<std::size_t> read_records_section(Decoder& decoder, std::span<std::byte> out) {
    RecordTable tables[most_layouts];
    const std::uint32_t layout_count = decoder.number();
    const std::uint32_t run_count = layout_count != 0 ? decoder.number() : 0;
    if (layout_count > most_layouts || run_count > out.size()) return overlong_records();
    for (std::uint32_t i = 0; i < layout_count; ++i)
        if (!tables[i].read_layout(decoder)) return overlong_records();
    DRFT_TRY_ASSIGN(const std::span<std::uint32_t> run_rows, decoder.rows(run_count, 4));
    const std::span<const RecordRun> runs = view_as<RecordRun>(run_rows);

    std::uint64_t end = 0, plain_count = out.size();
    for (const RecordRun& run : runs) {
        const auto exponent = static_cast<std::int32_t>(unzigzag(run.exponent));
        if (run.layout >= layout_count || exponent < least_exponent || exponent > most_exponent)
            return overlong_records();
        const std::uint64_t size = std::uint64_t{run.count} * tables[run.layout].record_bytes;
        end += run.gap + size;
        if (end > out.size()) return overlong_records();
        plain_count -= size;
        tables[run.layout].record_count += run.count;
    }
    for (std::uint32_t i = 0; i < layout_count; ++i) DRFT_TRY(tables[i].read_columns(decoder));
    DRFT_TRY_ASSIGN(std::span<const std::uint32_t> plain, decoder.rows(plain_count));

    std::byte* at = out.data();
    const auto write_plain = [&](std::size_t count) {
        for (const std::uint32_t value : plain.first(count)) *at++ = static_cast<std::byte>(value);
        plain = plain.subspan(count);
    };
    for (const RecordRun& run : runs) {
        write_plain(run.gap);
        at = tables[run.layout].write(run.count, power_of_two(static_cast<std::int32_t>(unzigzag(run.exponent))), at);
    }
    write_plain(plain.size());
    return out.size();
}

} // namespace drft::format_detail
