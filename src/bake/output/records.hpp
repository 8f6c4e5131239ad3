#pragma once

#include "bake/output/chunk.hpp"
#include "format/internal/scene_records.hpp"
#include "import/internal/reader.hpp"

namespace drft::bake_detail {

/// Holds what records view.
class RecordStorage {
public:
    template <class T>
    const T& keep(T value) {
        return *static_cast<const T*>(kept_.emplace_back(std::make_shared<const T>(std::move(value))).get());
    }

private:
    std::vector<std::shared_ptr<const void>> kept_;
};

/// Adds their chunk, unless there are none.
template <format_detail::SceneRecord Record>
Status add_records(BakedChunks& chunks, const std::vector<Record>& records) {
    if (records.empty()) return {};
    DRFT_TRY_ASSIGN(Array<std::byte> payload, format_detail::encode_payload(std::span(records)));
    chunks.push_back({Record::code, import_detail::share(std::move(payload)), Record::place});
    return {};
}

} // namespace drft::bake_detail
