#include "bake/compression/record_encoder.hpp"

#include "bake/compression/lattice.hpp"
#include "bake/compression/stream_encoder.hpp"

#include <algorithm>

namespace drft::bake_detail {

using format_detail::zigzag;

namespace {

/// Calls `visit(type, bits)` for each field of each record.
template <class Visit>
void for_each_field(Bytes records, std::span<const FieldType> fields, Visit visit) {
    for (const std::byte* at = records.data(); at != records.data() + records.size();)
        for (const FieldType type : fields) {
            std::uint32_t bits = 0;
            std::memcpy(&bits, at, bytes_of(type));
            at += bytes_of(type);
            visit(type, bits);
        }
}

/// The earlier field of its type that a column most often agrees with, among its first rows, but for the top bit.
std::optional<std::size_t> find_twin(std::span<const std::uint32_t> rows, std::size_t column,
                                     std::span<const FieldType> fields) {
    const std::size_t width = fields.size(), end = std::min(rows.size(), 256 * width);
    const std::uint32_t mask = UINT32_MAX >> (33 - 8 * bytes_of(fields[column]));
    std::optional<std::size_t> best;
    for (std::size_t other = 0, most = end / width / 2; other < column; ++other) {
        std::size_t count = 0;
        for (std::size_t i = 0; i < end && fields[other] == fields[column]; i += width)
            count += ((rows[i + column] ^ rows[i + other]) & mask) == 0 ? 1U : 0U;
        if (count <= most) continue;
        best = other;
        most = count;
    }
    return best;
}

/// The power of two that most rows of four come nearest to in length.
std::uint32_t usual_length_bits(std::span<const std::uint32_t> rows) {
    std::size_t counts[32] = {};
    for (std::size_t i = 0; i < rows.size(); i += 4) {
        double square = 0;
        for (const std::uint32_t code : rows.subspan(i, 4)) {
            const double value = static_cast<std::int32_t>(code);
            square += value * value;
        }
        ++counts[std::clamp(exponent_below(2 * square) / 2, 0, 31)];
    }
    return static_cast<std::uint32_t>(std::ranges::max_element(counts) - counts);
}

/// Turns one column of `rows` into whichever residuals are cheapest, and returns the bits of its order and its twin.
/// The columns before it must be as they were.
BitWriter predict_column(std::span<std::uint32_t> rows, std::size_t column, std::span<const FieldType> fields) {
    using format_detail::twin_order;
    const FieldType type = fields[column];
    const std::size_t width = fields.size();
    const bool is_rotation = column == 3 && width == 4 && std::ranges::count(fields, FieldType::scaled) == 4;
    const std::optional<std::size_t> twin = is_rotation ? column : find_twin(rows, column, fields);
    const std::uint32_t length_bits = is_rotation ? usual_length_bits(rows) : 0;
    const std::uint32_t unused_bits = 32 - 8 * bytes_of(type);
    const auto for_each_residual = [&](std::uint32_t order, auto visit) {
        std::uint32_t value = 0, slope = 0;
        for (std::size_t i = column; i < rows.size(); i += width) {
            const std::uint32_t own = rows[i], step = own - (order >= 1 ? value : 0);
            const auto residual =
                static_cast<std::int32_t>((step - (order >= 2 ? slope : 0)) << unused_bits) >> unused_bits;
            if (order == twin_order)
                visit(rows[i], is_rotation
                                   ? zigzag(own - format_detail::last_component(&rows[i - 3], length_bits, value))
                                   : own ^ rows[i - column + *twin]);
            else
                visit(rows[i],
                      order == 0 && type != FieldType::scaled ? own : zigzag(static_cast<std::uint32_t>(residual)));
            value = own;
            slope = step;
        }
    };
    std::uint64_t costs[] = {0, 0, 0, UINT64_MAX};
    for (std::uint32_t order = 0; order < (twin ? 4U : 3U); ++order) {
        CostModel model(rows.size() / width > 1000 ? 8 : 3);
        for_each_residual(order, [&](std::uint32_t, std::uint32_t residual) { model.count(residual); });
        costs[order] = model.finish() + (order == twin_order ? 6 * one_bit : 0);
    }
    const auto best = static_cast<std::uint32_t>(std::ranges::min_element(costs) - costs);
    for_each_residual(best, [](std::uint32_t& slot, std::uint32_t residual) { slot = residual; });
    BitWriter out;
    out.bits(best, 2);
    if (best == twin_order) out.bits(*twin, 6);
    if (best == twin_order && is_rotation) out.bits(length_bits, 5);
    return out;
}

} // namespace

void RecordEncoder::add_bytes(std::uint32_t kind, Bytes array, const std::vector<FieldType>& fields) {
    std::size_t record_bytes = 0;
    for (const FieldType type : fields) record_bytes += bytes_of(type);
    const std::size_t count = array.size() / std::max<std::size_t>(record_bytes, 1);
    if (count < 2 || fields.empty() || fields.size() > format_detail::most_fields) return;
    array = array.first(count * record_bytes);
    std::vector<float> scaled;
    for_each_field(array, fields, [&](FieldType type, std::uint32_t bits) {
        if (type == FieldType::scaled) scaled.push_back(std::bit_cast<float>(bits));
    });
    const std::optional<std::int32_t> exponent = scaled.empty() ? 0 : common_lattice(scaled);
    if (!exponent) return;
    const auto table = static_cast<std::size_t>(std::ranges::find(tables_, kind, &Table::kind) - tables_.begin());
    if (table == tables_.size()) tables_.push_back({kind, fields});
    if (tables_[table].fields == fields) runs_.push_back({array, table, static_cast<std::uint32_t>(count), *exponent});
}

BitWriter RecordEncoder::encode(std::span<const Run> runs) const {
    std::vector<std::vector<std::uint32_t>> tables(runs.empty() ? 0 : tables_.size());
    std::vector<std::uint32_t> run_rows, plain;
    const std::byte* at = payload_.data();
    const auto add_plain = [&](const std::byte* end) {
        for (; at != end; ++at) plain.push_back(static_cast<std::uint32_t>(*at));
    };
    for (const Run& run : runs) {
        run_rows.insert(run_rows.end(),
                        {static_cast<std::uint32_t>(run.bytes.data() - at), static_cast<std::uint32_t>(run.table),
                         run.count, zigzag(static_cast<std::uint32_t>(run.exponent))});
        add_plain(run.bytes.data());
        at += run.bytes.size();
        for_each_field(run.bytes, tables_[run.table].fields, [&](FieldType type, std::uint32_t bits) {
            tables[run.table].push_back(
                type == FieldType::scaled ? nearest_multiple(std::bit_cast<float>(bits), run.exponent) : bits);
        });
    }
    add_plain(payload_.data() + payload_.size());

    BitWriter out;
    out.number(tables.size());
    if (!tables.empty()) out.number(runs.size());
    for (std::size_t i = 0; i < tables.size(); ++i) {
        const std::vector<FieldType>& fields = tables_[i].fields;
        out.bits(fields.size() - 1, 6);
        std::vector<BitWriter> orders(fields.size());
        for (std::size_t column = fields.size(); column-- > 0;)
            orders[column] = predict_column(tables[i], column, fields);
        for (std::size_t column = 0; column < fields.size(); ++column) {
            out.bits(static_cast<std::uint32_t>(fields[column]), 2);
            out.append(orders[column]);
        }
    }
    write_rows(out, run_rows, 4);
    for (std::size_t i = 0; i < tables.size(); ++i)
        write_rows(out, tables[i], static_cast<std::uint32_t>(tables_[i].fields.size()));
    write_rows(out, plain);
    return out;
}

void RecordEncoder::write(BitWriter& out, bool is_last) {
    std::ranges::sort(runs_, {}, [](const Run& run) { return run.bytes.data(); });
    BitWriter best = encode({});
    if (!runs_.empty())
        if (BitWriter by_columns = encode(runs_); by_columns.size() < best.size()) best = std::move(by_columns);
    // An image that is compressed already is better copied than decoded for next to nothing.
    const bool is_stored = best.size() >= 8 * payload_.size() - payload_.size() / 16;
    out.bits(static_cast<std::uint32_t>(is_stored ? format_detail::Section::stored : format_detail::Section::records),
             2);
    out.flag(is_last);
    if (!is_last) out.number(payload_.size(), 6);
    is_stored ? out.whole_bytes(payload_) : out.append(best);
}

} // namespace drft::bake_detail
