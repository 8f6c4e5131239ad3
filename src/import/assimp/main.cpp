// drft-assimp FORMAT MAX_BYTES SECONDS: reads a model from standard input and writes its scene to standard output.

#include "import/assimp/convert.hpp"
#include "import/converters/wire.hpp"
#include "import/scene/axes.hpp"

#include <assimp/DefaultLogger.hpp>
#include <assimp/IOSystem.hpp>
#include <assimp/Importer.hpp>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace drft::import_detail::helper {

DMat4 to_matrix(const aiMatrix4x4& matrix) {
    DMat4 ours;
    for (unsigned i = 0; i < 16; ++i) ours.m[i] = matrix[i % 4][i / 4];
    return ours;
}

namespace {

/// Keeps assimp from opening anything that a model names.
class NoFiles final : public Assimp::IOSystem {
public:
    bool Exists(const char*) const override { return false; }
    char getOsSeparator() const override { return '/'; }
    Assimp::IOStream* Open(const char*, const char*) override { return nullptr; }
    void Close(Assimp::IOStream*) override {}
};

/// assimp goes on past much that it cannot read, and says so only in its log.
class WarningLog final : public Assimp::LogStream {
public:
    WarningLog(Scene& scene, SceneNoteKind kind, const char* opening) : scene_(scene), kind_(kind), opening_(opening) {}

    void write(const char* message) override {
        std::string_view text = message;
        if (text.find("no material assigned") != std::string_view::npos) return;
        // Joints are sought again, among instanced nodes too.
        if (text.find("could not find corresponding node for joint") != std::string_view::npos) return;
        // The second are of the meshes that the COLLADA reader adds for its own use.
        if (text.starts_with("Skipping one or more lines") || text.find("drft-probe-") != std::string_view::npos)
            return;
        text.remove_prefix(std::min(text.size(), text.find(": ") + 2));
        if (text.ends_with('\n')) text.remove_suffix(1);
        const std::string whole = std::string(opening_) + Quoted(text).c_str();
        const auto [group, is_new] = groups_.try_emplace(pattern_of(text), scene_.notes.size());
        if (is_new) return scene_.notes.push_back({kind_, whole});
        SceneNote& note = scene_.notes[group->second];
        ++note.count;
        if (note.text != whole && !note.text.ends_with(others)) note.text += others;
    }

private:
    static constexpr std::string_view others = ", and the like";

    /// The message without its numbers and the names that it quotes.
    static std::string pattern_of(std::string_view text) {
        std::string pattern;
        for (std::size_t i = 0; i < text.size(); ++i) {
            if (text[i] < '0' || text[i] > '9') pattern += text[i];
            if (text[i] == '<' || text[i] == '"')
                i = std::min(text.find(text[i] == '<' ? '>' : '"', i + 1), text.size());
        }
        return pattern;
    }

    std::map<std::string, std::size_t> groups_; ///< The note of each pattern.
    Scene& scene_;
    SceneNoteKind kind_;
    const char* opening_;
};

/// 0.01F means 0.01, and not the double that equals it.
double as_written(float value) {
    char text[32];
    double widened = value;
    std::from_chars(text, std::to_chars(text, text + sizeof text, value).ptr, widened);
    return widened;
}

bool nearly_equal(const DMat4& a, const DMat4& b) {
    return std::ranges::equal(a.m, b.m, [](double x, double y) { return std::abs(x - y) < 1e-6; });
}

/// Records the declared units and up axis, which assimp has folded into the root's transform, and gives what is left.
DMat4 unfold_axes(const DMat4& root, Scene& scene) {
    const double scale = as_written(static_cast<float>(length(root.column(0))));
    if (!(scale > 0)) return root;
    for (const UpAxis up : {UpAxis::y, UpAxis::z, UpAxis::x}) {
        if (!nearly_equal(root * compose<double>({}, {}, DVec3{1, 1, 1} / scale), up_axis_rotation(up))) continue;
        scene.source_up = up;
        scene.metres_per_unit = scale;
        return {};
    }
    return root;
}

NodeIndex convert_nodes(const aiScene& source, const DMat4& root, Scene& scene) {
    NodeIndex nodes;
    std::vector<std::pair<const aiNode*, std::int32_t>> waiting = {{source.mRootNode, -1}};
    while (!waiting.empty()) {
        const aiNode& node = *waiting.back().first;
        std::int32_t parent = waiting.back().second;
        waiting.pop_back();
        const std::string name = node.mName.C_Str();
        const bool is_root = &node == source.mRootNode;
        const bool needless =
            is_root && node.mNumMeshes == 0 && root == DMat4{} && source.mRootNode->mNumChildren > 0 &&
            std::ranges::none_of(std::span(source.mAnimations, source.mNumAnimations), [&](const aiAnimation* clip) {
                return std::ranges::any_of(std::span(clip->mChannels, clip->mNumChannels),
                                           [&](const aiNodeAnim* track) { return track->mNodeName == node.mName; });
            });
        if (!needless) {
            SceneNode ours = {.name = name, .parent = parent};
            set_local_transform(ours, is_root ? root : to_matrix(node.mTransformation));
            parent = append(scene.nodes, std::move(ours));
            nodes.by_name.emplace(name, parent);
            nodes.all_by_name[name].push_back(static_cast<std::uint32_t>(parent));
            nodes.sources.push_back(&node);
        }
        for (unsigned i = node.mNumChildren; i-- > 0;) waiting.emplace_back(node.mChildren[i], parent);
    }
    return nodes;
}

/// The node of that name, or a child of it if the thing does not already look along its -Z.
SceneNode* aimed_node(const NodeIndex& nodes, const aiString& name, Vec3 position, Vec3 direction, Vec3 up,
                      Scene& scene) {
    const auto found = nodes.by_name.find(name.C_Str());
    if (found == nodes.by_name.end()) return nullptr;
    const DVec3 z = normalize(-to_double(direction), {0, 0, 1});
    const DVec3 x = normalize(cross(to_double(up), z), normalize(cross({0, 1, 0}, z), {1, 0, 0})), y = cross(z, x);
    const DMat4 aim = {{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, position.x, position.y, position.z, 1}};
    if (nearly_equal(aim, {})) return &scene.nodes[found->second];
    scene.nodes.push_back({.name = name.C_Str(), .parent = static_cast<std::int32_t>(found->second)});
    set_local_transform(scene.nodes.back(), aim);
    return &scene.nodes.back();
}

void convert_lights(const aiScene& source, const NodeIndex& nodes, Scene& scene) {
    for (const aiLight* light : std::span(source.mLights, source.mNumLights)) {
        const Vec3 power = {light->mColorDiffuse.r, light->mColorDiffuse.g, light->mColorDiffuse.b};
        const bool is_point = light->mType == aiLightSource_POINT, is_spot = light->mType == aiLightSource_SPOT;
        const bool usable = (is_point || is_spot || light->mType == aiLightSource_DIRECTIONAL) && is_finite(power) &&
                            max_component(power) > 0;
        SceneNode* node = usable ? aimed_node(nodes, light->mName, to_vector(light->mPosition),
                                              is_point ? Vec3{} : to_vector(light->mDirection), {}, scene)
                                 : nullptr;
        if (node == nullptr) {
            scene.notes.push_back({SceneNoteKind::dropped, "an ambient, area or unlit light"});
            continue;
        }
        SceneLight ours = {.name = light->mName.C_Str(),
                           .kind = is_point  ? SceneLightKind::point
                                   : is_spot ? SceneLightKind::spot
                                             : SceneLightKind::directional,
                           .color = power / max_component(power),
                           .intensity = max_component(power)};
        if (is_spot && light->mAngleOuterCone > 0 && light->mAngleInnerCone >= 0) {
            ours.outer_cone = std::min(light->mAngleOuterCone / 2, 1.5707963F);
            ours.inner_cone = std::min(light->mAngleInnerCone / 2, ours.outer_cone * 0.999F);
        }
        node->light = append(scene.lights, std::move(ours));
    }
}

Scene convert(const std::string& model, const std::string& format) {
    Scene scene;
    Assimp::Logger* const log = Assimp::DefaultLogger::create("", Assimp::Logger::NORMAL, 0);
    log->attachStream(new WarningLog(scene, SceneNoteKind::dropped, "what assimp could not read: "),
                      Assimp::Logger::Err);
    log->attachStream(new WarningLog(scene, SceneNoteKind::warning, "assimp warns: "), Assimp::Logger::Warn);
    Assimp::Importer importer;
    importer.SetIOHandler(new NoFiles);
    importer.SetPropertyBool("IMPORT_NO_SKELETON_MESHES", true);
    const aiScene* source = importer.ReadFileFromMemory(model.data(), model.size(), 0, format.c_str());
    Assimp::DefaultLogger::kill();
    if (source == nullptr || source->mRootNode == nullptr) throw std::runtime_error(importer.GetErrorString());
    const DMat4 root = unfold_axes(to_matrix(source->mRootNode->mTransformation), scene);
    const NodeIndex nodes = convert_nodes(*source, root, scene);
    convert_materials(*source, scene);
    convert_meshes(*source, nodes, scene);
    convert_clips(*source, nodes, scene);
    // assimp says this of nearly every 3DS file, though it bears only on curves between keys.
    if (scene.clips.empty())
        std::erase_if(scene.notes,
                      [](const SceneNote& note) { return note.text.find("Skipping TCB") != note.text.npos; });
    convert_lights(*source, nodes, scene);
    if (source->mNumCameras > 0)
        scene.notes.push_back({SceneNoteKind::dropped, "a camera's lens; its node is kept", source->mNumCameras});
    return scene;
}

void confine(std::uint64_t bytes, unsigned seconds) {
    // The alarm ends this process even if the one that started it has gone.
    alarm(seconds);
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
#ifndef DRFT_RESERVES_ADDRESS_SPACE
    const rlim_t most = std::min<std::uint64_t>(bytes, UINT64_MAX / 2) + (256 << 20);
    const rlimit memory = {most, most};
    setrlimit(RLIMIT_DATA, &memory);
#else
    (void)bytes;
#endif
}

int run(char** arguments) {
    confine(std::strtoull(arguments[2], nullptr, 10), static_cast<unsigned>(std::strtoul(arguments[3], nullptr, 10)));
    std::string model;
    std::vector<char> block(1 << 20);
    while (const std::size_t got = std::fread(block.data(), 1, block.size(), stdin)) model.append(block.data(), got);
    Scene scene = convert(model, arguments[1]);
    wire::Writer writer;
    writer(wire::mark, scene);
    return std::fwrite(writer.bytes.data(), 1, writer.bytes.size(), stdout) == writer.bytes.size() &&
                   std::fflush(stdout) == 0
               ? 0
               : 1;
}

} // namespace
} // namespace drft::import_detail::helper

int main(int count, char** arguments) {
    if (count != 4) {
        std::fputs("drft-assimp is run by drft, to read COLLADA and 3DS\n", stderr);
        return 2;
    }
    int status = 1;
    try {
        status = drft::import_detail::helper::run(arguments);
    } catch (const std::exception& failure) {
        std::fputs(failure.what(), stderr);
    }
    // assimp leaks on some files, which a leak checker would make a failure.
    _exit(status);
}
