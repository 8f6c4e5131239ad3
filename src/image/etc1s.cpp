// BasisLZ with ETC1S, from the KTX 2.0 specification. A block of 4 x 4 texels names an endpoint, which is a base color
// and one of ETC1's tables of offsets, and a selector, which gives each texel one of that table's four. Both lie in
// codebooks. Endpoints are predicted from neighbouring blocks, selectors from a history, and all is Huffman-coded.

#include "base/internal/try.hpp"
#include "image/bit_stream.hpp"
#include "image/internal/basis.hpp"

#include <algorithm>
#include <array>

namespace drft::image {
namespace {

/// What a code that has no symbol decodes to. It is past every table's range.
constexpr std::uint32_t no_symbol = 1 << 20;

Error damaged_etc1s(const char* part) {
    return Error(ErrorCode::malformed, "its ETC1S %s are damaged or cut short", part);
}

/// A canonical Huffman code: those of one length are consecutive numbers, in the order of their symbols.
class PrefixCode {
public:
    Status read(BitStream& stream) {
        constexpr std::uint8_t sent_order[] = {17, 18, 19, 20, 0,  8, 7,  9, 6,  10, 5,
                                               11, 4,  12, 3,  13, 2, 14, 1, 15, 16};
        const std::size_t count = stream.take(14);
        if (count == 0) return {};
        const std::size_t sent = stream.take(5);
        if (sent > std::size(sent_order)) return damaged_etc1s("tables");
        std::uint8_t own_lengths[std::size(sent_order)] = {};
        for (const std::uint8_t symbol : std::span(sent_order, sent))
            own_lengths[symbol] = static_cast<std::uint8_t>(stream.take(3));
        PrefixCode of_lengths;
        DRFT_TRY(of_lengths.assign(own_lengths));

        Array<std::uint8_t> lengths;
        if (!lengths.resize(count)) return out_of_memory("an image");
        for (std::size_t at = 0; at < count;) {
            const std::uint32_t symbol = of_lengths.decode(stream);
            if (symbol <= longest) {
                lengths[at++] = static_cast<std::uint8_t>(symbol);
                continue;
            }
            if (symbol == no_symbol) return damaged_etc1s("tables");
            // A short and a long run of zeros, and then of the length before.
            constexpr unsigned run_bits[] = {3, 7, 2, 7}, least_run[] = {3, 11, 3, 7};
            const std::size_t kind = symbol - longest - 1, run = least_run[kind] + stream.take(run_bits[kind]);
            if (run > count - at || (kind >= 2 && at == 0)) return damaged_etc1s("tables");
            if (kind >= 2) std::fill_n(&lengths[at], run, lengths[at - 1]);
            at += run;
        }
        return assign(lengths);
    }

    std::uint32_t decode(BitStream& stream) const {
        // How far the bits so far lie past the first code of their length.
        std::size_t beyond = 0, first_symbol = 0;
        for (const std::uint32_t count : counts_) {
            beyond = 2 * beyond + stream.take(1);
            if (beyond < count) return symbols_[first_symbol + beyond];
            beyond -= count;
            first_symbol += count;
        }
        return no_symbol;
    }

private:
    static constexpr std::uint32_t longest = 16;

    Status assign(std::span<const std::uint8_t> lengths) {
        if (!symbols_.reserve(lengths.size())) return out_of_memory("an image");
        for (std::uint32_t length = 1; length <= longest; ++length)
            for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
                if (lengths[symbol] != length) continue;
                symbols_.push_back_reserved(static_cast<std::uint16_t>(symbol));
                ++counts_[length - 1];
            }
        return {};
    }

    std::array<std::uint32_t, longest> counts_ = {};
    Array<std::uint16_t> symbols_;
};

/// Groups of `bits` from the lowest, each followed by a bit that says whether another comes.
std::uint64_t take_long_number(BitStream& stream, unsigned bits) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        number |= std::uint64_t{stream.take(bits)} << shift;
        if (stream.take(1) == 0) break;
    }
    return number;
}

class Etc1sDecoder {
public:
    Status read(const Etc1sCodebooks& codebooks) {
        if (!palettes_.resize(codebooks.endpoint_count) || !selectors_.resize(codebooks.selector_count))
            return out_of_memory("an image");
        DRFT_TRY(read_endpoints(BitStream(codebooks.endpoints)));
        DRFT_TRY(read_selectors(BitStream(codebooks.selectors)));
        BitStream stream(codebooks.tables);
        for (PrefixCode* code : {&prediction_code_, &endpoint_code_, &selector_code_, &run_code_})
            DRFT_TRY(code->read(stream));
        if (!history_.resize(stream.take(13))) return out_of_memory("an image");
        return stream.overran() ? damaged_etc1s("tables") : Status();
    }

    /// An alpha slice is grey, and its green is used.
    Status decode(Bytes slice, bool is_alpha, Pixels& pixels) {
        const std::size_t columns = (std::size_t{pixels.width} + 3) / 4, rows = (std::size_t{pixels.height} + 3) / 4;
        Array<std::uint32_t> above, predictions; // Each block's endpoint; and for each 2 x 2 blocks, two bits a block.
        if (!above.resize(columns) || !predictions.resize((columns + 1) / 2)) return out_of_memory("an image");
        SliceState state = {.stream = BitStream(slice), .history_slot = history_.size() / 2};
        std::ranges::fill(history_, 0);
        std::uint32_t endpoint = 0, above_left = 0;
        for (std::size_t row = 0; row < rows; ++row)
            for (std::size_t column = 0; column < columns; ++column) {
                std::uint32_t& group = predictions[column / 2];
                if (row % 2 == 0 && column % 2 == 0) group = next_predictions(state);
                const std::uint32_t source = group >> (row % 2 * 4 + column % 2 * 2) & 3;
                if (source == 1) endpoint = above[column];
                if (source == 2) endpoint = above_left;
                if (source == 3) endpoint += endpoint_code_.decode(state.stream);
                if (endpoint >= palettes_.size()) endpoint -= static_cast<std::uint32_t>(palettes_.size());
                above_left = std::exchange(above[column], endpoint);
                const std::uint32_t selector = next_selector(state);
                if (group > 255 || endpoint >= palettes_.size() || selector >= selectors_.size() ||
                    state.stream.overran())
                    return damaged_etc1s("blocks");
                paint(palettes_[endpoint], selectors_[selector], is_alpha, 4 * column, 4 * row, pixels);
            }
        return {};
    }

private:
    using Palette = std::array<std::array<std::uint8_t, 4>, 4>;

    struct SliceState {
        BitStream stream;
        std::uint32_t predictions = 0;
        std::uint64_t prediction_repeats = 0, selector_repeats = 0;
        std::size_t history_slot = 0; ///< New selectors take the slots of the history's second half in turn.
    };

    Status read_endpoints(BitStream stream) {
        constexpr int offsets[8][2] = {{2, 8}, {5, 17}, {9, 29}, {13, 42}, {18, 60}, {24, 80}, {33, 106}, {47, 183}};
        PrefixCode color_codes[3], table_code; // The first are for a channel that was dark, middling or bright.
        for (PrefixCode* code : {&color_codes[0], &color_codes[1], &color_codes[2], &table_code})
            DRFT_TRY(code->read(stream));
        const bool is_grey = stream.take(1) != 0;
        std::uint32_t table = 0, color[3] = {16, 16, 16}, all_symbols = 0;
        const auto next = [&](const PrefixCode& code) {
            const std::uint32_t symbol = code.decode(stream);
            all_symbols |= symbol;
            return symbol;
        };
        for (Palette& palette : palettes_) {
            table = (table + next(table_code)) % 8;
            const auto [small, large] = offsets[table];
            for (std::size_t channel = 0; channel < 3; ++channel) {
                std::uint32_t& value = color[channel];
                value = is_grey && channel > 0 ? color[0] : (value + next(color_codes[(value + 2) / 12])) % 32;
                for (std::size_t i = 0; const int offset : {-large, -small, small, large}) {
                    palette[i][channel] = static_cast<std::uint8_t>(
                        std::clamp(static_cast<int>(value << 3 | value >> 2) + offset, 0, 255));
                    palette[i++][3] = 255;
                }
            }
        }
        return stream.overran() || all_symbols >= no_symbol ? damaged_etc1s("endpoints") : Status();
    }

    Status read_selectors(BitStream stream) {
        if (stream.take(2) != 0) return Error(ErrorCode::unsupported, "its ETC1S selectors lie in a shared codebook");
        const bool is_plain = stream.take(1) != 0;
        PrefixCode changes;
        if (!is_plain) DRFT_TRY(changes.read(stream));
        for (std::size_t i = 0; i < selectors_.size(); ++i) {
            const bool is_change = !is_plain && i > 0;
            selectors_[i] = is_change ? selectors_[i - 1] : 0;
            for (unsigned row = 0; row < 4; ++row) {
                const std::uint32_t bits = is_change ? changes.decode(stream) : stream.take(8);
                if (bits > 255 || stream.overran()) return damaged_etc1s("selectors");
                selectors_[i] ^= bits << 8 * row;
            }
        }
        return {};
    }

    std::uint32_t next_predictions(SliceState& state) const {
        constexpr std::uint32_t run_symbol = 256;
        if (state.prediction_repeats == 0) {
            const std::uint32_t symbol = prediction_code_.decode(state.stream);
            if (symbol != run_symbol) return state.predictions = symbol;
            state.prediction_repeats = take_long_number(state.stream, 4) + 3;
        }
        --state.prediction_repeats;
        return state.predictions;
    }

    /// A symbol names a selector, then a slot of the history, and last a run of the history's first.
    std::uint32_t next_selector(SliceState& state) {
        if (state.selector_repeats == 0) {
            const std::uint32_t symbol = selector_code_.decode(state.stream);
            if (symbol < selectors_.size()) {
                if (history_.empty()) return symbol;
                history_[state.history_slot] = symbol;
                if (++state.history_slot == history_.size()) state.history_slot = history_.size() / 2;
                return symbol;
            }
            const std::size_t slot = symbol - selectors_.size();
            if (slot < history_.size()) {
                // Each use moves it halfway to the front.
                std::swap(history_[slot], history_[slot / 2]);
                return history_[slot / 2];
            }
            constexpr std::uint32_t long_run = 63;
            const std::uint32_t run = run_code_.decode(state.stream);
            if (slot > history_.size() || history_.empty() || run > long_run) return no_symbol;
            state.selector_repeats = (run == long_run ? take_long_number(state.stream, 7) : run) + 3;
        }
        --state.selector_repeats;
        return history_[0];
    }

    static void paint(const Palette& palette, std::uint32_t selector, bool is_alpha, std::size_t left, std::size_t top,
                      Pixels& pixels) {
        for (std::size_t y = top; y < std::min<std::size_t>(top + 4, pixels.height); ++y)
            for (std::size_t x = left; x < std::min<std::size_t>(left + 4, pixels.width); ++x) {
                const std::array<std::uint8_t, 4>& color = palette[selector >> (y % 4 * 8 + x % 4 * 2) & 3];
                std::uint8_t* const texel = &pixels.rgba[4 * (y * pixels.width + x)];
                if (is_alpha)
                    texel[3] = color[1];
                else
                    std::ranges::copy(color, texel);
            }
    }

    Array<Palette> palettes_;
    Array<std::uint32_t> selectors_, history_;
    PrefixCode prediction_code_, endpoint_code_, selector_code_, run_code_;
};

} // namespace

Status decode_etc1s(const Etc1sCodebooks& codebooks, Bytes color_slice, Bytes alpha_slice, Pixels& pixels) {
    Etc1sDecoder decoder;
    DRFT_TRY(decoder.read(codebooks));
    DRFT_TRY(decoder.decode(color_slice, false, pixels));
    return alpha_slice.empty() ? Status() : decoder.decode(alpha_slice, true, pixels);
}

} // namespace drft::image
