#include "import/internal/gltf_accessor.hpp"

#include "import/internal/bytes.hpp"

#include <algorithm>
#include <limits>

namespace drft::import_detail::gltf {
namespace {

Component read_component(const Json& json) {
    const std::size_t code = json.size();
    if (code < std::size_t(Component::i8) || code > std::size_t(Component::f32)) json.refuse("is not one of glTF's");
    return static_cast<Component>(code);
}

std::size_t read_width(const Json& type) {
    constexpr std::pair<std::string_view, std::size_t> widths[] = {
        {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    for (const auto& [name, width] : widths)
        if (type.text() == name) return width;
    type.refuse("is not SCALAR, VEC2, VEC3, VEC4 or MAT4");
}

const std::byte* locate(const BufferView& view, const Json& holder, std::size_t count, std::size_t stride,
                        std::size_t element_bytes) {
    const std::size_t offset = holder["byteOffset"].size(0), size = view.data.bytes.size();
    const std::size_t end = offset + (count == 0 ? 0 : (count - 1) * stride + element_bytes);
    if (end > size) throw Error(ErrorCode::malformed, "it ends at byte %zu of a buffer view of %zu", end, size);
    return view.data.bytes.data() + offset;
}

void open_sparse(const Document& document, const Json& sparse, Accessor& accessor) {
    const Json indices = sparse["indices"], values = sparse["values"];
    Accessor places = {.count = sparse["count"].index(accessor.count + 1)};
    places.component = read_component(indices["componentType"]);
    places.stride = size_of(places.component);
    places.data = locate(document.view(indices["bufferView"]), indices, places.count, places.stride, places.stride);
    accessor.sparse_places = read_indices(document, places);
    if (std::ranges::any_of(accessor.sparse_places, [&](std::uint32_t place) { return place >= accessor.count; }))
        throw Error(ErrorCode::malformed, "a sparse index is past its %zu elements", accessor.count);
    const std::size_t bytes = accessor.width * size_of(accessor.component);
    accessor.sparse_values = locate(document.view(values["bufferView"]), values, places.count, bytes, bytes);
}

/// Calls `store(place in the output, element's bytes or null)`, a second time for an element that is replaced.
template <class Store>
void visit(const Accessor& accessor, Selection selection, const Store& store) {
    const std::size_t count = selection.empty() ? accessor.count : selection.size();
    for (std::size_t i = 0; i < count; ++i)
        store(i, accessor.data == nullptr ? nullptr
                                          : accessor.data + (selection.empty() ? i : selection[i]) * accessor.stride);
    const std::byte* value = accessor.sparse_values;
    for (const std::uint32_t place : accessor.sparse_places) {
        if (selection.empty())
            store(place, value);
        else if (const auto found = std::ranges::lower_bound(selection, place);
                 found != selection.end() && *found == place)
            store(static_cast<std::size_t>(found - selection.begin()), value);
        value += accessor.width * size_of(accessor.component);
    }
}

template <class T>
void convert(const Accessor& accessor, Selection selection, std::size_t width, float* out) {
    const std::size_t shared_width = std::min(width, accessor.width);
    const bool normalised = accessor.normalised && std::is_integral_v<T>;
    visit(accessor, selection, [&](std::size_t place, const std::byte* element) {
        for (std::size_t i = 0; i < shared_width; ++i) {
            const float value =
                element == nullptr ? 0 : static_cast<float>(load<T>({element + i * sizeof(T), sizeof(T)}, 0));
            out[place * width + i] =
                normalised ? std::max(value / static_cast<float>(std::numeric_limits<T>::max()), -1.0F) : value;
        }
    });
}

template <class T>
std::vector<std::uint32_t> widen(const Accessor& accessor) {
    const bool packed = accessor.data != nullptr && accessor.stride == sizeof(T) && accessor.sparse_places.empty();
    if (packed && reinterpret_cast<std::uintptr_t>(accessor.data) % sizeof(T) == 0) {
        const auto* first = reinterpret_cast<const T*>(accessor.data);
        return {first, first + accessor.count};
    }
    std::vector<std::uint32_t> indices(accessor.count);
    visit(accessor, {}, [&](std::size_t place, const std::byte* element) {
        if (element != nullptr) indices[place] = load<T>({element, sizeof(T)}, 0);
    });
    return indices;
}

} // namespace

std::size_t size_of(Component component) {
    return component <= Component::u8 ? 1 : component <= Component::u16 ? 2 : 4;
}

Accessor open_accessor(const Document& document, const Json& index) {
    const std::size_t place = index.index(document.accessors.size());
    return within("accessor", place, [&] {
        const Json& json = document.accessors[place];
        Accessor accessor = {.count = json["count"].size(),
                             .width = read_width(json["type"]),
                             .component = read_component(json["componentType"]),
                             .normalised = json["normalized"].flag()};
        if (accessor.count > UINT32_MAX) json["count"].refuse("does not fit 32 bits");
        const std::size_t element_bytes = accessor.width * size_of(accessor.component);
        if (const Json view_index = json["bufferView"]) {
            const BufferView& view = document.view(view_index);
            accessor.stride = view.stride == 0 ? element_bytes : view.stride;
            if (accessor.stride < element_bytes)
                throw Error(ErrorCode::malformed, "its elements of %zu bytes are only %zu apart", element_bytes,
                            accessor.stride);
            accessor.data = locate(view, json, accessor.count, accessor.stride, element_bytes);
        }
        if (const Json sparse = json["sparse"]) open_sparse(document, sparse, accessor);
        return accessor;
    });
}

void require_width(const Accessor& accessor, const Json& index, std::size_t least, std::size_t most) {
    if (accessor.width < least || accessor.width > most) index.refuse("names an accessor of the wrong type");
}

void read_floats(const Accessor& accessor, Selection selection, std::size_t width, float* out) {
    switch (accessor.component) {
    case Component::i8: return convert<std::int8_t>(accessor, selection, width, out);
    case Component::u8: return convert<std::uint8_t>(accessor, selection, width, out);
    case Component::i16: return convert<std::int16_t>(accessor, selection, width, out);
    case Component::u16: return convert<std::uint16_t>(accessor, selection, width, out);
    case Component::i32: return convert<std::int32_t>(accessor, selection, width, out);
    case Component::u32: return convert<std::uint32_t>(accessor, selection, width, out);
    case Component::f32: return convert<float>(accessor, selection, width, out);
    }
}

std::vector<std::uint32_t> read_indices(const Document& document, const Accessor& accessor) {
    if (accessor.width != 1 || accessor.component == Component::f32)
        throw Error(ErrorCode::malformed, "its indices are not single integers");
    document.charge(accessor.count, sizeof(std::uint32_t), "an accessor of indices");
    switch (size_of(accessor.component)) {
    case 1: return widen<std::uint8_t>(accessor);
    case 2: return widen<std::uint16_t>(accessor);
    default: return widen<std::uint32_t>(accessor);
    }
}

} // namespace drft::import_detail::gltf
