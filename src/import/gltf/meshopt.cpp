#include "import/gltf/meshopt.hpp"

#include <drft/base/math.hpp>

#include <meshoptimizer.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

// The packaged meshoptimizer lacks version 1 of the attribute codec and the color filter. Its other filters are
// allowed to differ between CPUs by one unit, which a bake may not, so all the filters are here.

namespace drft::import_detail::gltf {
namespace {

using Mode = MeshoptStream::Mode;
using Filter = MeshoptStream::Filter;

[[noreturn]] void refuse_stream() {
    throw Error(ErrorCode::malformed, "its meshopt stream is damaged or cut short");
}

constexpr std::size_t group_size = 16, max_block_elements = 256;

class AttributeDecoder {
public:
    explicit AttributeDecoder(std::span<const std::uint8_t> blocks) : rest_(blocks) {}

    bool at_end() const { return rest_.empty(); }

    const std::uint8_t* take(std::size_t count) {
        if (count > rest_.size()) refuse_stream();
        return std::exchange(rest_, rest_.subspan(count)).data();
    }

    /// The deltas of one byte position; `out` has room for whole groups.
    void read_plane(unsigned control, std::size_t count, std::uint8_t* out) {
        if (control == 2) {
            std::fill_n(out, count, 0);
        } else if (control == 3) {
            std::copy_n(take(count), count, out);
        } else {
            constexpr unsigned widths[] = {0, 1, 2, 4, 8};
            const std::size_t groups = (count + group_size - 1) / group_size;
            const std::uint8_t* modes = take((groups + 3) / 4);
            for (std::size_t group = 0; group < groups; ++group)
                read_group(widths[control + two_bits(modes, group)], out + group * group_size);
        }
    }

    static unsigned two_bits(const std::uint8_t* packed, std::size_t place) {
        return static_cast<unsigned>(packed[place / 4] >> (place % 4 * 2)) & 3;
    }

private:
    void read_group(unsigned width, std::uint8_t* out) {
        const std::uint8_t* packed = take(width * group_size / 8);
        const unsigned sentinel = (1U << width) - 1;
        for (unsigned i = 0; i < group_size; ++i) {
            const unsigned bit = i * width;
            const unsigned shift = width == 1 ? bit % 8 : 8 - width - bit % 8;
            const unsigned delta = width == 0 ? 0 : static_cast<unsigned>(packed[bit / 8] >> shift) & sentinel;
            out[i] = width % 8 != 0 && delta == sentinel ? *take(1) : static_cast<std::uint8_t>(delta);
        }
    }

    std::span<const std::uint8_t> rest_;
};

/// Adds zigzag deltas to the fields of a word, each wrapping on its own.
std::uint32_t add_deltas(std::uint32_t word, std::uint32_t deltas, unsigned field_bits) {
    const std::uint32_t mask = (1U << field_bits) - 1;
    std::uint32_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += field_bits) {
        const std::uint32_t delta = deltas >> shift & mask;
        sum |= (((word >> shift) + (delta >> 1 ^ (0 - (delta & 1)))) & mask) << shift;
    }
    return sum;
}

void decode_attributes_v1(std::span<const std::uint8_t> in, std::size_t count, std::size_t stride, std::byte* out) {
    const std::size_t channels = stride / 4, tail = stride + channels, padded_tail = std::max<std::size_t>(tail, 24);
    if (in.size() < 1 + padded_tail) refuse_stream();
    std::array<std::uint32_t, 64> previous = {};
    std::memcpy(previous.data(), in.last(tail).data(), stride);
    const std::span<const std::uint8_t> modes = in.last(channels);
    if (std::ranges::any_of(modes, [](std::uint8_t mode) { return mode > 1 && (mode & 15) != 2; })) refuse_stream();

    AttributeDecoder decoder(in.subspan(1, in.size() - 1 - padded_tail));
    const std::size_t block_size = std::min(8192 / stride & ~(group_size - 1), max_block_elements);
    for (std::size_t first = 0; first < count; first += block_size) {
        const std::size_t elements = std::min(block_size, count - first);
        const std::uint8_t* controls = decoder.take(channels);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            std::uint8_t planes[4][max_block_elements];
            for (std::size_t byte = 0; byte < 4; ++byte)
                decoder.read_plane(AttributeDecoder::two_bits(controls, 4 * channel + byte), elements, planes[byte]);
            const unsigned mode = modes[channel];
            std::uint32_t& word = previous[channel];
            for (std::size_t i = 0; i < elements; ++i) {
                const auto deltas =
                    std::bit_cast<std::uint32_t>(std::array{planes[0][i], planes[1][i], planes[2][i], planes[3][i]});
                word = mode == 0   ? add_deltas(word, deltas, 8)
                       : mode == 1 ? add_deltas(word, deltas, 16)
                                   : word ^ std::rotr(deltas, static_cast<int>(mode >> 4));
                std::memcpy(out + (first + i) * stride + 4 * channel, &word, 4);
            }
        }
    }
    if (!decoder.at_end()) refuse_stream();
}

template <class T>
using Quad = std::array<T, 4>;

/// `fraction` of the type's greatest value. Damaged data may give anything, NaN included.
template <class T>
T to_normalised(float fraction) {
    const float held = std::fmin(std::fmax(fraction, std::is_signed_v<T> ? -1.0F : 0.0F), 1.0F);
    return static_cast<T>(std::round(held * std::numeric_limits<T>::max()));
}

template <class T>
Quad<T> from_octahedral(Quad<T> in) {
    const auto one = static_cast<float>(in[2]);
    Vec3 v = {static_cast<float>(in[0]) / one, static_cast<float>(in[1]) / one, 0};
    v.z = 1 - std::fabs(v.x) - std::fabs(v.y);
    const float fold = std::fmin(v.z, 0.0F);
    v = normalize(Vec3{v.x - std::copysign(fold, v.x), v.y - std::copysign(fold, v.y), v.z});
    return {to_normalised<T>(v.x), to_normalised<T>(v.y), to_normalised<T>(v.z), in[3]};
}

Quad<std::int16_t> from_smallest_three(Quad<std::int16_t> in) {
    const float scale = 0.70710678F / static_cast<float>(in[3] | 3);
    const auto largest = static_cast<std::size_t>(in[3] & 3);
    Quad<std::int16_t> out = {};
    float left = 1;
    for (std::size_t i = 0; i < 3; ++i) {
        const float component = static_cast<float>(in[i]) * scale;
        left -= component * component;
        out[(largest + 1 + i) % 4] = to_normalised<std::int16_t>(component);
    }
    out[largest] = to_normalised<std::int16_t>(square_root(std::fmax(left, 0.0F)));
    return out;
}

template <class T>
Quad<T> from_ycocg(Quad<T> in) {
    const int one = (1 << std::bit_width(in[3])) - 1;
    const int luma = in[0], alpha = in[3] & one >> 1;
    const auto orange = static_cast<std::make_signed_t<T>>(in[1]), green = static_cast<std::make_signed_t<T>>(in[2]);
    const auto scaled = [one](int value) {
        return to_normalised<T>(static_cast<float>(value) / static_cast<float>(one));
    };
    return {scaled(luma + orange - green), scaled(luma + green), scaled(luma - orange - green),
            scaled(alpha << 1 | (alpha & 1))};
}

std::int32_t from_exponential(std::int32_t in) {
    return std::bit_cast<std::int32_t>(std::ldexp(static_cast<float>(in << 8 >> 8), in >> 24));
}

template <class Element>
void filter_each(std::span<std::byte> data, Element (*filter)(Element)) {
    for (std::size_t at = 0; at < data.size(); at += sizeof(Element)) {
        Element element;
        std::memcpy(&element, &data[at], sizeof element);
        element = filter(element);
        std::memcpy(&data[at], &element, sizeof element);
    }
}

void apply_filter(const MeshoptStream& stream, std::span<std::byte> data) {
    const bool wide = stream.stride == 8;
    switch (stream.filter) {
    case Filter::none: return;
    case Filter::octahedral:
        return wide ? filter_each(data, from_octahedral<std::int16_t>)
                    : filter_each(data, from_octahedral<std::int8_t>);
    case Filter::quaternion: return filter_each(data, from_smallest_three);
    case Filter::exponential: return filter_each(data, from_exponential);
    case Filter::color:
        return wide ? filter_each(data, from_ycocg<std::uint16_t>) : filter_each(data, from_ycocg<std::uint8_t>);
    }
}

template <class Choice>
Choice choose(const Json& name, std::initializer_list<std::string_view> names) {
    const auto* found = std::ranges::find(names, name.text());
    if (found == names.end())
        throw Error(ErrorCode::unsupported, "the meshopt %s %s is not known", Quoted(name.key()).c_str(),
                    Quoted(name.text()).c_str());
    return static_cast<Choice>(found - names.begin());
}

} // namespace

MeshoptStream describe_meshopt(const Json& extension, Bytes bytes) {
    MeshoptStream stream = {bytes, extension["count"].size(), extension["byteStride"].size()};
    stream.mode = choose<Mode>(extension["mode"], {"ATTRIBUTES", "TRIANGLES", "INDICES"});
    if (const Json filter = extension["filter"])
        stream.filter = choose<Filter>(filter, {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"});

    const std::size_t stride = stream.stride;
    bool suits = stride > 0 && stride <= 256 && stride % 4 == 0;
    if (stream.mode != Mode::attributes) suits = (stride == 2 || stride == 4) && stream.filter == Filter::none;
    if (stream.filter == Filter::octahedral || stream.filter == Filter::color) suits = suits && stride <= 8;
    if (stream.filter == Filter::quaternion) suits = suits && stride == 8;
    if (!suits) extension["byteStride"].refuse("does not suit the meshopt mode and filter");
    if (stream.mode == Mode::triangles && stream.count % 3 != 0) extension["count"].refuse("is not whole triangles");
    // At best, one control byte stands for four bytes of each element of a block.
    if (bytes.empty() || stream.count * stride / (4 * max_block_elements) > bytes.size()) refuse_stream();
    return stream;
}

std::vector<std::byte> decode_meshopt(const MeshoptStream& stream) {
    std::vector<std::byte> out(stream.count * stream.stride);
    const std::span in(reinterpret_cast<const std::uint8_t*>(stream.bytes.data()), stream.bytes.size());
    if (stream.mode == Mode::attributes && in[0] == 0xA1) {
        decode_attributes_v1(in, stream.count, stream.stride, out.data());
    } else {
        auto* decode = meshopt_decodeVertexBuffer;
        if (stream.mode == Mode::triangles) decode = meshopt_decodeIndexBuffer;
        if (stream.mode == Mode::indices) decode = meshopt_decodeIndexSequence;
        if (decode(out.data(), stream.count, stream.stride, in.data(), in.size()) != 0) refuse_stream();
    }
    apply_filter(stream, out);
    return out;
}

} // namespace drft::import_detail::gltf
