#pragma once

#include "bake/compression/bit_writer.hpp"

namespace drft::bake_detail {

using format_detail::FieldType;

/// Says where a payload has arrays of records, so that it can be coded by columns. It loses nothing, whatever it is
/// told.
class RecordEncoder {
public:
    /// It borrows the payload, which lies at a multiple of 4.
    explicit RecordEncoder(Bytes payload) : payload_(payload) {}

    /// `array` lies in the payload, apart from the others. Arrays of one `kind`, which is below 16, have the same
    /// fields and are coded together. One whose scaled fields lie on no lattice is left among the plain bytes.
    template <class T>
    void add(std::uint32_t kind, std::span<T> array, const std::vector<FieldType>& fields) {
        add_bytes(kind, std::as_bytes(array), fields);
    }
    /// One whole section. Without `is_last`, more must follow.
    void write(BitWriter& out, bool is_last = true);

private:
    struct Run {
        Bytes bytes;
        std::size_t table;
        std::uint32_t count;
        std::int32_t exponent;
    };
    struct Table {
        std::uint32_t kind;
        std::vector<FieldType> fields;
    };

    void add_bytes(std::uint32_t kind, Bytes array, const std::vector<FieldType>& fields);
    BitWriter encode(std::span<const Run> runs) const;

    Bytes payload_;
    std::vector<Run> runs_;
    std::vector<Table> tables_;
};

} // namespace drft::bake_detail
