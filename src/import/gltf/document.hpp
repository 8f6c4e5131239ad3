#pragma once

#include "import/internal/gltf_json.hpp"
#include "import/internal/reader.hpp"

#include <optional>
#include <vector>

namespace drft::import_detail::gltf {

struct BufferView {
    SharedBytes data = {};
    std::size_t stride = 0; ///< 0 where elements are packed.
    /// Why there is no data. It is reported only if the view is used.
    std::shared_ptr<const Error> fault = {};
};

/// A file's JSON and the bytes that it describes. The const functions are safe on any thread.
class Document {
public:
    /// `binary` is a GLB's own buffer.
    Document(ImportContext& source, Json json, const std::optional<SharedBytes>& binary);

    ImportContext& context;
    const Json root;
    const std::vector<Json> accessors;

    const BufferView& view(const Json& index) const;
    /// Counts against the import's limit.
    void charge(std::uint64_t count, std::uint64_t item_bytes, const char* what) const {
        or_throw(context.charge(count, item_bytes, what));
    }

private:
    std::vector<BufferView> views_;
};

/// What a `data:` URI holds; nothing for any other kind.
std::optional<SharedBytes> decode_data_uri(std::string_view uri);

} // namespace drft::import_detail::gltf
