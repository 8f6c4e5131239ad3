#include "bake/part.hpp"

#include <numeric>

namespace drft::bake_detail {

Aabb PartMesh::bounds() const {
    Aabb box;
    for (const Vec3 position : positions) box = merge(box, position);
    return box;
}

void PartMesh::gather(std::span<const std::uint32_t> sources) {
    const std::size_t old_count = vertex_count();
    for_each_array([&]<class Element>(std::vector<Element> PartMesh::*which) {
        std::vector<Element>& array = this->*which;
        const std::size_t run = array.size() / old_count;
        std::vector<Element> gathered(sources.size() * run);
        for (std::size_t member = 0; member < run; ++member)
            for (std::size_t i = 0; i < sources.size(); ++i)
                gathered[i * run + member] = array[sources[i] * run + member];
        array = std::move(gathered);
    });
}

void PartMesh::compact() {
    constexpr std::uint32_t unused = UINT32_MAX;
    std::vector<std::uint32_t> numbers(vertex_count(), unused), sources;
    sources.reserve(vertex_count());
    for (std::uint32_t& index : indices) {
        if (numbers[index] == unused) {
            numbers[index] = static_cast<std::uint32_t>(sources.size());
            sources.push_back(index);
        }
        index = numbers[index];
    }
    gather(sources);
}

void PartMesh::append(const PartMesh& other) {
    const auto base = static_cast<std::uint32_t>(vertex_count());
    for (const std::uint32_t index : other.indices) indices.push_back(base + index);
    other.for_each_array(
        [&](auto which) { (this->*which).insert((this->*which).end(), (other.*which).begin(), (other.*which).end()); });
}

std::span<const Mat4> Part::drawn_at() const {
    static constexpr Mat4 identity[1];
    return placements.empty() ? std::span<const Mat4>(identity) : placements;
}

Aabb Part::drawn_bounds() const {
    if (placements.empty()) return bounds;
    Aabb box;
    for (const Mat4& placement : placements) box = merge(box, transform_bounds(placement, bounds));
    return box;
}

DisjointSets::DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0U);
}

} // namespace drft::bake_detail
