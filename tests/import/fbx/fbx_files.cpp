#include "import/fbx/fbx_files.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

namespace drft::test {
namespace {

class BinaryFbxWriter {
public:
    BinaryFbxWriter(const std::string& text, std::uint32_t version, bool big_endian, bool deflate)
        : lines_(text), version_(version), big_endian_(big_endian), deflate_(deflate) {}

    std::string write() {
        out_ = std::string("Kaydara FBX Binary  \0\x1A", 22) + static_cast<char>(big_endian_) + bytes(version_);
        write_list();
        return out_;
    }

private:
    template <class T>
    std::string bytes(T value) const {
        const std::string little = raw(value);
        return big_endian_ ? std::string(little.rbegin(), little.rend()) : little;
    }
    std::string word(std::uint64_t value) const {
        return version_ >= 7500 ? bytes(value) : bytes(static_cast<std::uint32_t>(value));
    }
    std::string sized(const std::string& data) const { return bytes(static_cast<std::uint32_t>(data.size())) + data; }

    static std::vector<std::string> split(const std::string& list) {
        std::vector<std::string> items;
        std::istringstream stream(list);
        for (std::string item; std::getline(stream >> std::ws, item, ',');)
            if (!item.empty()) items.push_back(item.substr(0, item.find_last_not_of(" {") + 1));
        std::erase(items, "");
        return items;
    }

    std::string scalar(const std::string& item) const {
        if (item[0] == '"') {
            const std::string text = item.substr(1, item.size() - 2);
            const std::size_t colons = text.find("::");
            if (colons == std::string::npos) return 'S' + sized(text);
            return 'S' + sized(text.substr(colons + 2) + std::string("\0\1", 2) + text.substr(0, colons));
        }
        if (item[0] >= 'A') return 'C' + item;
        return item.find('.') != std::string::npos ? 'D' + bytes(std::stod(item)) : 'L' + bytes(std::stoll(item));
    }

    /// Takes the array's two further lines.
    std::string array() {
        std::string line, data;
        std::getline(lines_, line);
        const std::vector<std::string> items = split(line.substr(line.find(':') + 1));
        const bool whole = line.find('.') == std::string::npos;
        for (const std::string& item : items) data += whole ? bytes(std::stoll(item)) : bytes(std::stod(item));
        std::getline(lines_, line);
        if (deflate_) {
            uLongf size = compressBound(data.size());
            std::string packed(size, '\0');
            compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(data.data()),
                     data.size());
            data = packed.substr(0, size);
        }
        return (whole ? 'l' : 'd') + bytes(static_cast<std::uint32_t>(items.size())) + bytes(std::uint32_t{deflate_}) +
               sized(data);
    }

    void write_list() {
        for (std::string line; std::getline(lines_ >> std::ws, line) && line != "}";) {
            if (line[0] == ';') continue;
            const std::string name = line.substr(0, line.find(':'));
            const std::vector<std::string> items = split(line.substr(name.size() + 1));
            const bool is_array = !items.empty() && items[0][0] == '*';
            std::string payload = is_array ? array() : "";
            for (std::size_t i = 0; !is_array && i < items.size(); ++i) payload += scalar(items[i]);
            const std::size_t start = out_.size();
            out_ += word(0) + word(items.size()) + word(payload.size()) + static_cast<char>(name.size());
            out_.append(name).append(payload);
            if (line.ends_with('{') && !is_array) write_list();
            out_.replace(start, word(0).size(), word(out_.size()));
        }
        out_.append(3 * word(0).size() + 1, '\0');
    }

    std::istringstream lines_;
    std::uint32_t version_;
    bool big_endian_, deflate_;
    std::string out_;
};

} // namespace

std::string FbxWriter::p(const std::string& name, const std::string& values) {
    return "P: \"" + name + R"(", "", "", "",)" + values + '\n';
}

int FbxWriter::add(const std::string& kind, const std::string& subtype, int destination, const std::string& properties,
                   const std::string& records, const std::string& name) {
    objects_ += kind + ": " + std::to_string(++last_id_) + ", \"" + kind + "::" + name + "\", \"" + subtype +
                "\" {\nProperties70: {\n" + properties + "}\n" + records + "\n}\n";
    if (destination >= 0) connect(last_id_, destination);
    return last_id_;
}

void FbxWriter::connect(int source, int destination, const std::string& property) {
    const std::string ends = std::to_string(source) + ',' + std::to_string(destination);
    connections_ += property.empty() ? "C: \"OO\"," + ends + '\n' : "C: \"OP\"," + ends + ",\"" + property + "\"\n";
}

int FbxWriter::triangle(int parent, const std::string& properties, const std::string& name) {
    const int model = add("Model", "Mesh", parent, properties, "", name);
    add("Geometry", "Mesh", model, "", "Vertices: 0,0,0,1,0,0,0,1,0\nPolygonVertexIndex: 0,1,-3");
    return model;
}

int FbxWriter::layer(const std::string& properties) {
    if (take_ == 0) take_ = add("AnimationStack", "", -1, p("LocalStop", "184744632000"));
    return add("AnimationLayer", "", take_, properties);
}

void FbxWriter::animate(int layer, int object, const std::string& property, char component,
                        const std::vector<FbxKey>& keys, const std::string& records) {
    std::ostringstream times, values, flags, data, runs;
    for (const FbxKey& key : keys) {
        times << std::llround(key.seconds * 46186158000) << ',';
        values << key.value << ',';
        flags << key.flags << ',';
        data << std::bit_cast<std::int32_t>(key.out) << ',' << std::bit_cast<std::int32_t>(key.next_in) << ','
             << key.third_word << ",0,";
        runs << "1,";
    }
    const int node = add("AnimationCurveNode", "", layer);
    connect(node, object, property);
    connect(add("AnimationCurve", "", -1, "",
                "KeyTime: " + times.str() + "\nKeyValueFloat: " + values.str() + "\nKeyAttrFlags: " + flags.str() +
                    "\nKeyAttrDataFloat: " + data.str() + "\nKeyAttrRefCount: " + runs.str() + '\n' + records),
            node, std::string("d|") + component);
}

std::string FbxWriter::text() const {
    return "FBXHeaderExtension: {\nFBXVersion: 7400\n" + header + "}\nGlobalSettings: {\nProperties70: {\n" +
           p("UnitScaleFactor", "100") + settings + "}\n}\nObjects: {\n" + objects_ + "}\nConnections: {\n" +
           connections_ + "}\n";
}

std::string binary_fbx(const std::string& text, std::uint32_t version, bool big_endian, bool deflate) {
    return BinaryFbxWriter(text, version, big_endian, deflate).write();
}

Scene played(Scene scene, double seconds) {
    const auto time = static_cast<float>(seconds);
    for (const SceneTrack& track : scene.clips.at(0).tracks) {
        const std::size_t count = track.times.size(), width = track.values.size() / count;
        const auto after = static_cast<std::size_t>(std::ranges::upper_bound(track.times, time) - track.times.begin());
        const std::size_t from = after > 0 ? after - 1 : 0, to = std::min(after, count - 1);
        const float share = from == to || track.interpolation == SceneInterpolation::step
                                ? 0
                                : (time - track.times[from]) / (track.times[to] - track.times[from]);
        std::vector<float> v(width);
        for (std::size_t i = 0; i < width; ++i)
            v[i] = std::lerp(track.values[from * width + i], track.values[to * width + i], share);
        SceneNode& node = scene.nodes[track.node];
        if (track.property != SceneProperty::morph_weights) node.matrix.reset();
        switch (track.property) {
        case SceneProperty::translation: node.translation = {v[0], v[1], v[2]}; break;
        case SceneProperty::rotation: node.rotation = normalize(DQuat{v[0], v[1], v[2], v[3]}); break;
        case SceneProperty::scale: node.scale = {v[0], v[1], v[2]}; break;
        case SceneProperty::morph_weights: node.morph_weights = v; break;
        }
    }
    return scene;
}

} // namespace drft::test
