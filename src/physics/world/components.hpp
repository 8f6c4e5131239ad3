#pragma once

#include <drft/base/array.hpp>

#include "physics/world/shared.hpp"

#include <cstdint>

namespace drft::physics_detail {

/// What a world steps beside its bodies: a fluid, vehicle or cloth. `State` and `Element` are plain data with no
/// padding.
template <class DefinitionType, class StateType, class ElementType>
struct Component {
    using Definition = DefinitionType;
    using State = StateType;
    using Element = ElementType;

    explicit Component(Allocator* allocator) : elements(allocator), next_elements(allocator) {}

    explicit operator bool() const { return generation % 2 == 1; }
    /// Starts a step's work, which changes nothing unless it is committed.
    void begin_step() {
        next = state;
        next_elements.clear();
        for (const Element& element : elements) next_elements.push_back_reserved(element);
    }

    /// Odd while it is in use.
    std::uint32_t generation = 0;
    /// Within one world, components with equal stamps are equal, so a snapshot need not copy them.
    std::uint64_t stamp = 0;
    Shared<Definition> definition;
    State state = {}, next = {};
    /// The second has room for the first.
    Array<Element> elements, next_elements;
};

template <class Item>
class Components {
public:
    explicit Components(Allocator* allocator) : slots_(allocator) {}

    Item* begin() { return slots_.begin(); }
    Item* end() { return slots_.end(); }
    const Item* begin() const { return slots_.begin(); }
    const Item* end() const { return slots_.end(); }
    std::uint32_t size() const { return static_cast<std::uint32_t>(slots_.size()); }
    Item& operator[](std::size_t index) { return slots_[index]; }
    const Item& operator[](std::size_t index) const { return slots_[index]; }

    template <class Id>
    bool holds(Id id) const {
        return id.index < size() && slots_[id.index] && slots_[id.index].generation == id.generation;
    }
    /// For whoever changes one.
    Item& edit(std::size_t index) {
        slots_[index].stamp = ++changes_;
        return slots_[index];
    }
    void commit(std::size_t index) {
        Item& item = edit(index);
        item.state = item.next;
        item.elements.swap(item.next_elements);
    }

    /// In the first free slot; no id without memory.
    template <class Id>
    Id add(typename Item::Definition definition, const typename Item::State& state,
           std::span<const typename Item::Element> elements) {
        std::uint32_t index = 0;
        while (index < size() && slots_[index]) ++index;
        Item item(slots_.allocator());
        item.definition = Shared<typename Item::Definition>::make(slots_.allocator(), std::move(definition));
        item.state = state;
        if (!item.definition || !item.elements.append(elements) || !item.next_elements.reserve(elements.size()) ||
            (index == size() && !append(0)))
            return {};
        item.generation = slots_[index].generation + 1;
        slots_[index] = std::move(item);
        return {index, edit(index).generation};
    }
    void remove(std::size_t index) {
        Item& item = edit(index);
        ++item.generation;
        item.definition = {};
        item.elements.clear();
    }
    /// An empty slot.
    [[nodiscard]] bool append(std::uint32_t generation) {
        if (!slots_.push_back(Item(slots_.allocator()))) return false;
        slots_.back().generation = generation;
        return true;
    }

    /// After it, `copy` cannot fail. Only empty slots have been added, which no id can tell from none.
    [[nodiscard]] bool make_room_for(const Components& other) {
        for (std::size_t i = 0; i < other.size(); ++i) {
            const std::size_t count = other[i].elements.size();
            if ((i == size() && !append(0)) || !slots_[i].elements.reserve(count) ||
                !slots_[i].next_elements.reserve(count))
                return false;
        }
        return true;
    }
    /// `related` says whether the stamps of both come from one world.
    void copy(const Components& other, bool related) {
        slots_.truncate(other.size());
        for (std::size_t i = 0; i < size(); ++i) {
            Item& item = slots_[i];
            if (related && item.stamp == other[i].stamp && item.generation == other[i].generation) continue;
            item.generation = other[i].generation;
            item.stamp = other[i].stamp;
            item.definition = other[i].definition;
            item.state = other[i].state;
            item.elements.clear();
            for (const auto& element : other[i].elements) item.elements.push_back_reserved(element);
        }
    }
    /// For those that were copied from another world.
    void restamp() {
        for (std::size_t i = 0; i < size(); ++i) edit(i);
    }

private:
    Array<Item> slots_;
    std::uint64_t changes_ = 0;
};

} // namespace drft::physics_detail
