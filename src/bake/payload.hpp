#pragma once

#include "base/internal/try.hpp"
#include "format/internal/output.hpp"

namespace drft::bake_detail {

/// The bytes that `write` gives an output.
template <class Write>
Result<Array<std::byte>> make_payload(const Write& write) {
    format_detail::Output measured;
    write(measured);
    MemorySink sink;
    format_detail::Output out(sink, nullptr, nullptr);
    DRFT_TRY(out.reserve_buffer(measured.position()));
    write(out);
    DRFT_TRY(out.finish());
    return sink.take();
}

/// A chunk's, from what it holds.
template <class Contents>
Result<Array<std::byte>> payload_of(const Contents& contents) {
    return make_payload([&](format_detail::Output& out) { write(out, contents); });
}

} // namespace drft::bake_detail
