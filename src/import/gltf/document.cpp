#include "import/gltf/document.hpp"

#include "import/gltf/meshopt.hpp"
#include "import/io/text.hpp"

#include <array>

namespace drft::import_detail::gltf {
namespace {

SharedBytes open_buffer(ImportContext& context, const Json& buffer, const std::optional<SharedBytes>& binary) {
    const std::string_view uri = buffer["uri"].text();
    if (uri.empty()) {
        if (!binary) throw Error(ErrorCode::malformed, "it has no \"uri\", and is not the binary chunk of a GLB");
        return *binary;
    }
    if (std::optional<SharedBytes> embedded = decode_data_uri(uri)) return *embedded;
    Result<SourceFile> file = context.open_reference(percent_decode(uri));
    if (!file && uri.find('%') != uri.npos)
        if (Result<SourceFile> literal = context.open_reference(uri)) return literal->data;
    return or_throw(std::move(file)).data;
}

/// Keeps a fault of `open` for whoever uses the result.
template <class Open>
BufferView open_or_keep_fault(const char* kind, std::size_t index, const Open& open) {
    try {
        return within(kind, index, open);
    } catch (const Error& error) {
        return {.fault = std::make_shared<const Error>(error)};
    }
}

const BufferView& usable(const std::vector<BufferView>& views, const Json& index) {
    const BufferView& view = views[index.index(views.size())];
    if (view.fault) throw Error(*view.fault);
    return view;
}

SharedBytes slice(const std::vector<BufferView>& buffers, const Json& range) {
    const SharedBytes& buffer = usable(buffers, range["buffer"]).data;
    const std::size_t offset = range["byteOffset"].size(0), length = range["byteLength"].size();
    if (offset + length > buffer.bytes.size())
        throw Error(ErrorCode::malformed, "it ends at byte %zu of a buffer of %zu, which may have been cut short",
                    offset + length, buffer.bytes.size());
    return {buffer.bytes.subspan(offset, length), buffer.owner};
}

} // namespace

std::optional<SharedBytes> decode_data_uri(std::string_view uri) {
    if (!uri.starts_with("data:")) return std::nullopt;
    const std::size_t comma = uri.find(',');
    if (comma == uri.npos) throw Error(ErrorCode::malformed, "its data URI has no comma");
    std::string_view payload = uri.substr(comma + 1);
    std::string unescaped;
    if (payload.find('%') != payload.npos) payload = unescaped = percent_decode(payload);
    if (!uri.substr(0, comma).ends_with(";base64")) return share(std::string(payload));
    std::string bytes;
    if (!append_base64(payload, bytes)) throw Error(ErrorCode::malformed, "its data URI is not valid base64");
    return share(std::move(bytes));
}

Document::Document(ImportContext& source, Json json, const std::optional<SharedBytes>& binary)
    : context(source), root(json), accessors(json["accessors"].items()) {
    std::vector<BufferView> buffers;
    for (const Json& buffer : root["buffers"].items())
        buffers.push_back(open_or_keep_fault("buffer", buffers.size(), [&] {
            return BufferView{.data = open_buffer(context, buffer, buffers.empty() ? binary : std::nullopt)};
        }));

    const std::vector<Json> views = root["bufferViews"].items();
    views_.resize(views.size());
    std::vector<std::pair<std::size_t, MeshoptStream>> compressed;
    for (std::size_t i = 0; i < views.size(); ++i)
        views_[i] = open_or_keep_fault("buffer view", i, [&] {
            const Json extensions = views[i]["extensions"];
            Json packing = extensions["KHR_meshopt_compression"];
            if (!packing) packing = extensions["EXT_meshopt_compression"];
            BufferView view = {slice(buffers, packing ? packing : views[i]), views[i]["byteStride"].size(0)};
            if (view.stride > 0xFFFF) views[i]["byteStride"].refuse("is too large");
            if (packing) {
                const MeshoptStream stream = describe_meshopt(packing, view.data.bytes);
                charge(stream.count, stream.stride, "a compressed buffer view");
                compressed.emplace_back(i, stream);
            }
            return view;
        });
    or_throw(for_each_item(context.tasks(), compressed.size(), [&](std::size_t job, unsigned) {
        const std::size_t i = compressed[job].first;
        views_[i] = open_or_keep_fault("buffer view", i, [&] {
            return BufferView{share(decode_meshopt(compressed[job].second)), views_[i].stride};
        });
        return Status();
    }));
}

const BufferView& Document::view(const Json& index) const {
    return usable(views_, index);
}

} // namespace drft::import_detail::gltf
