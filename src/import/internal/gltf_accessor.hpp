#pragma once

#include "import/gltf/document.hpp"

#include <span>
#include <vector>

namespace drft::import_detail::gltf {

enum class Component : std::uint16_t { i8 = 5120, u8, i16, u16, i32, u32, f32 };

std::size_t size_of(Component component);

/// A typed array whose bounds have been checked.
struct Accessor {
    const std::byte* data = nullptr; ///< Null stands for zeros.
    std::size_t count = 0, stride = 0;
    std::size_t width = 1; ///< Components an element.
    Component component = Component::f32;
    bool normalised = false;

    /// Elements that replace those of `data`.
    std::vector<std::uint32_t> sparse_places = {};
    const std::byte* sparse_values = nullptr;
};

Accessor open_accessor(const Document& document, const Json& index);

/// Which elements to read, ascending and in range. Empty means all.
using Selection = std::span<const std::uint32_t>;

/// Fills `width` floats an element, leaving alone those that the accessor is too narrow for.
void read_floats(const Accessor& accessor, Selection selection, std::size_t width, float* out);
/// Of a scalar accessor of unsigned integers.
std::vector<std::uint32_t> read_indices(const Document& document, const Accessor& accessor);

/// Elements made of floats. Components that the accessor lacks are as in `blank`.
template <class Element>
std::vector<Element> read_elements(const Document& document, const Accessor& accessor, Selection selection = {},
                                   Element blank = {}) {
    const std::size_t count = selection.empty() ? accessor.count : selection.size();
    document.charge(count, sizeof(Element), "an accessor");
    const bool packed = accessor.component == Component::f32 && accessor.stride == sizeof(Element) &&
                        accessor.width * sizeof(float) == sizeof(Element) && accessor.data != nullptr &&
                        reinterpret_cast<std::uintptr_t>(accessor.data) % alignof(Element) == 0;
    if (packed && selection.empty() && accessor.sparse_places.empty()) {
        const auto* first = reinterpret_cast<const Element*>(accessor.data);
        return {first, first + count};
    }
    std::vector<Element> elements(count, blank);
    read_floats(accessor, selection, sizeof(Element) / sizeof(float[1]), reinterpret_cast<float*>(elements.data()));
    return elements;
}

/// Refuses an accessor that has fewer than `least` components an element, or more than `most`.
void require_width(const Accessor& accessor, const Json& index, std::size_t least, std::size_t most);

} // namespace drft::import_detail::gltf
