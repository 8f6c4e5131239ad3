#pragma once

#include "format/internal/json.hpp"

#include <vector>

// glTF allows no empty array, and leaves out an index that names nothing.

namespace drft::bake_detail {

using format_detail::JsonWriter;

inline void put_index_if_any(JsonWriter& json, const char* key, std::int32_t index) {
    if (index >= 0) json.member(key, index);
}

template <class Values>
void put_values_if_any(JsonWriter& json, const char* key, const Values& values) {
    json.array_if_any(key, [&] {
        for (const auto& value : values) json.value(value);
    });
}

/// An object for each item, whose members `put_members` writes.
template <class Item, class PutMembers>
void put_objects_if_any(JsonWriter& json, const char* key, const std::vector<Item>& items,
                        const PutMembers& put_members) {
    json.array_if_any(key, [&] {
        for (const Item& item : items) json.object([&] { put_members(json, item); });
    });
}

} // namespace drft::bake_detail
