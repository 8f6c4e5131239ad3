#include "bake/mesh/mesh_data.hpp"

#include <algorithm>
#include <bit>

namespace drft::bake_detail {

Aabb MeshData::bounds() const {
    Aabb box;
    for (const Vec3 position : positions) box = merge(box, position);
    return box;
}

import_detail::DisjointSets MeshData::components() const {
    import_detail::DisjointSets sets(vertex_count());
    for (std::size_t i = 0; i < indices.size(); i += 3) sets.join(indices[i], indices[i + 1], indices[i + 2]);
    return sets;
}

bool MeshData::is_finite() const {
    bool finite = true;
    for_each_array([&](auto which) { finite = finite && all_finite(floats_of(this->*which)); });
    return finite;
}

void MeshData::gather(std::span<const std::uint32_t> sources, Tasks* tasks) {
    const std::size_t old_count = vertex_count();
    for_each_array([&]<class Element>(std::vector<Element> MeshData::*which) {
        std::vector<Element>& array = this->*which;
        const std::size_t run = array.size() / old_count;
        std::vector<Element> gathered(sources.size() * run);
        tasks_or_serial(tasks).parallel_for(sources.size(), vertices_per_task,
                                            [&](std::size_t begin, std::size_t end, unsigned) {
                                                for (std::size_t member = 0; member < run; ++member)
                                                    for (std::size_t i = begin; i < end; ++i)
                                                        gathered[i * run + member] = array[sources[i] * run + member];
                                            });
        array = std::move(gathered);
    });
}

void MeshData::compact(Tasks* tasks) {
    std::uint32_t next = 0, skipped = 0;
    for (std::size_t i = 0; i < indices.size() && skipped == 0; ++i) {
        skipped = indices[i] > next ? 1 : 0;
        next = std::max(next, indices[i] + 1);
    }
    if (skipped == 0 && next == vertex_count()) return;

    // First uses come at no rhythm that a processor could predict, so this loop has no branch.
    constexpr std::uint32_t unused = UINT32_MAX;
    std::vector<std::uint32_t> numbers(vertex_count(), unused), sources(vertex_count() + 1);
    std::uint32_t count = 0;
    for (std::uint32_t& index : indices) {
        const std::uint32_t number = std::min(numbers[index], count);
        sources[count] = index;
        numbers[index] = number;
        index = number;
        count += number == count ? 1 : 0;
    }
    gather(std::span(sources).first(count), tasks);
}

MeshData MeshData::subset(std::vector<std::uint32_t> corners) const {
    constexpr std::uint32_t vacant = UINT32_MAX;
    std::vector<std::uint32_t> sources,
        numbers(std::bit_ceil(2 * std::min(corners.size(), vertex_count()) + 1), vacant);
    for (std::uint32_t& corner : corners) {
        std::size_t at = corner * std::uint64_t{0x9E3779B97F4A7C15} >> 32;
        while (numbers[at &= numbers.size() - 1] != vacant && sources[numbers[at]] != corner) ++at;
        if (numbers[at] == vacant) {
            numbers[at] = static_cast<std::uint32_t>(sources.size());
            sources.push_back(corner);
        }
        corner = numbers[at];
    }
    MeshData result;
    result.indices = std::move(corners);
    for_each_array([&](auto which) {
        const std::size_t run = (this->*which).size() / vertex_count();
        (result.*which).reserve(sources.size() * run);
        for (const std::uint32_t source : sources)
            for (std::size_t i = 0; i < run; ++i) (result.*which).push_back((this->*which)[source * run + i]);
    });
    return result;
}

void MeshData::append(const MeshData& other) {
    const auto base = static_cast<std::uint32_t>(vertex_count());
    for (const std::uint32_t index : other.indices) indices.push_back(base + index);
    other.for_each_array(
        [&](auto which) { (this->*which).insert((this->*which).end(), (other.*which).begin(), (other.*which).end()); });
}

} // namespace drft::bake_detail
