// The binding nearest a prim wins, unless one further up is stronger than its descendants. On one prim, bindings by
// collection come before the direct one. Each purpose is tried in turn.

#include "import/usd/bindings.hpp"

#include <algorithm>

namespace drft::import_detail::usd {

bool Bindings::Collection::holds(const Prim& prim) const {
    for (const Prim* at = &prim; at != nullptr; at = expands ? at->parent : nullptr)
        if (const auto found = paths.find(at->path); found != paths.end()) return found->second;
    return false;
}

/// `path` is such as "/world.collection:walls".
const Bindings::Collection& Bindings::collection_at(const std::string& path, std::size_t depth) {
    const auto [found, is_new] = collections_.try_emplace(path);
    Collection& collection = found->second;
    const Prim* const owner = stage_.find(path);
    if (!is_new || owner == nullptr || depth > deepest_nesting) return collection;
    const std::string name = path.substr(path.find('.') + 1);
    collection.expands = (*owner)[name + ":expansionRule"].text() != "explicitOnly";
    if ((*owner)[name + ":includeRoot"].number(0) != 0) collection.paths[stage_.root().path] = true;
    for (const std::string& member : owner->targets(name + ":includes")) {
        if (member.find(".collection:") == std::string::npos)
            collection.paths[member] = true;
        else if (const Collection& inner = collection_at(member, depth + 1); &inner != &collection)
            collection.paths.insert(inner.paths.begin(), inner.paths.end());
    }
    for (const std::string& member : owner->targets(name + ":excludes")) collection.paths[member] = false;
    return collection;
}

/// `purpose` is empty, or such as ":preview".
const std::vector<Bindings::Binding>& Bindings::bindings_on(const Prim& prim, std::string_view purpose) {
    const auto [found, is_new] = bindings_.try_emplace({&prim, purpose});
    std::vector<Binding>& bindings = found->second;
    if (!is_new) return bindings;
    const std::string prefix = std::string("material:binding:collection").append(purpose) + ':';
    for (const std::string_view name : prim.properties_starting(prefix)) {
        const std::vector<std::string> targets = prim.targets(name);
        if (name.find(':', prefix.size()) != name.npos || targets.size() != 2) continue;
        if (const Prim* material = stage_.find(targets[1]))
            bindings.push_back({material, &collection_at(targets[0], 0), prim.beats_descendants(name)});
    }
    const std::string direct = std::string("material:binding").append(purpose);
    if (const Prim* material = stage_.target(prim, direct))
        bindings.push_back({material, nullptr, prim.beats_descendants(direct)});
    return bindings;
}

const Prim* Bindings::material_of(const Prim& prim) {
    const Prim* material = nullptr;
    for (const std::string_view purpose : {":preview", "", ":full"}) {
        for (const Prim* at = &prim; at != nullptr; at = at->parent) {
            const std::vector<Binding>& bindings = bindings_on(*at, purpose);
            const auto found = std::ranges::find_if(bindings, [&](const Binding& binding) {
                return (material == nullptr || binding.beats_descendants) &&
                       (binding.collection == nullptr || binding.collection->holds(prim));
            });
            if (found != bindings.end()) material = found->material;
        }
        if (material != nullptr) break;
    }
    return material;
}

} // namespace drft::import_detail::usd
