#pragma once

#include "import/usd/stage.hpp"

namespace drft::import_detail::usd {

/// Finds the material that a prim has, from its own bindings and its ancestors', direct or by collection.
class Bindings {
public:
    explicit Bindings(const Stage& stage) : stage_(stage) {}

    /// Null if there is none.
    const Prim* material_of(const Prim& prim);

private:
    struct Collection {
        std::map<std::string, bool, std::less<>> paths; ///< False for one that is excluded.
        bool expands = true;                            ///< A path stands for its descendants too.

        bool holds(const Prim& prim) const;
    };
    struct Binding {
        const Prim* material;
        const Collection* collection; ///< Null for a direct binding.
        bool beats_descendants;
    };

    const Collection& collection_at(const std::string& path, std::size_t depth);
    const std::vector<Binding>& bindings_on(const Prim& prim, std::string_view purpose);

    const Stage& stage_;
    std::map<std::string, Collection> collections_;
    std::map<std::pair<const Prim*, std::string_view>, std::vector<Binding>> bindings_;
};

} // namespace drft::import_detail::usd
