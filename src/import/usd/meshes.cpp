#include "import/usd/meshes.hpp"

#include "import/scene/motion.hpp"
#include "import/scene/polygon.hpp"
#include "import/usd/shapes.hpp"

#include <algorithm>
#include <unordered_map>

namespace drft::import_detail::usd {
namespace {

struct Corner {
    std::size_t face, number, point;
};

/// Values that go with a mesh's faces, points or corners.
class Primvar {
public:
    Primvar() = default;
    /// One vector for each point.
    explicit Primvar(std::span<const double> vectors) : values_(vectors), width_(3), by_(&Corner::point) {}
    /// Each element has at least `width` numbers, or else it is empty.
    Primvar(const Prim& user, const std::string& name, std::size_t width, std::string_view usual = "constant") {
        const Prim& prim = user.primvar_owner(name);
        const Value& value = prim[name].value();
        if (value.width == 1 || value.width >= width) values_ = value.numbers;
        indices_ = prim[name + ":indices"].numbers();
        width_ = std::max(width, value.width);
        const std::string_view mode = prim.interpolation(name).empty() ? usual : prim.interpolation(name);
        by_ = mode == "uniform"       ? &Corner::face
              : mode == "faceVarying" ? &Corner::number
              : mode == "constant"    ? nullptr
                                      : &Corner::point;
    }

    explicit operator bool() const { return values_.size() >= width_; }
    /// Whether corners at one point agree.
    bool follows_points() const { return !*this || by_ == nullptr || by_ == &Corner::point; }

    std::span<const double> at(const Corner& corner) const {
        auto index = static_cast<double>(by_ == nullptr ? 0 : corner.*by_);
        if (!indices_.empty()) index = indices_[to_index(index, indices_.size(), "a primvar's index")];
        return values_.subspan(width_ * to_index(index, values_.size() / width_, "a primvar's index"), width_);
    }

private:
    std::span<const double> values_, indices_;
    std::size_t width_ = 1;
    std::size_t Corner::*by_ = nullptr;
};

struct Topology {
    std::span<const double> points, counts, indices;
    std::span<const double> normals = {}; ///< Of a simple shape.
};

/// Makes one primitive from some of a mesh's faces.
class PrimitiveBuilder {
public:
    PrimitiveBuilder(const Prim& prim, const Topology& topology, const Materials::Converted& material,
                     std::size_t joint_count)
        : points_(topology.points), normals_(prim, "primvars:normals", 3), joint_count_(joint_count) {
        primitive_.material = material.index;
        if (!normals_) normals_ = Primvar(prim, "normals", 3, "vertex");
        if (!topology.normals.empty()) normals_ = Primvar(topology.normals);
        if (!material.color_name.empty()) colors_ = Primvar(prim, "primvars:" + material.color_name, 3);
        for (const std::string& name : material.uv_names.empty() ? std::vector<std::string>(1) : material.uv_names) {
            Primvar& uvs = uvs_.emplace_back(prim, "primvars:" + name, 2);
            for (const char* usual : {"primvars:st", "primvars:st0", "primvars:UVMap", "primvars:uv"})
                if (!uvs) uvs = Primvar(prim, usual, 2);
        }
        primitive_.uv_sets.resize(
            std::ranges::any_of(uvs_, [](const Primvar& uvs) { return static_cast<bool>(uvs); }) ? uvs_.size() : 0);
        if (joint_count > 0) {
            const std::size_t width = prim.element_size("primvars:skel:jointIndices");
            joints_ = Primvar(prim, "primvars:skel:jointIndices", width);
            weights_ = Primvar(prim, "primvars:skel:jointWeights", width);
        }
        shares_points_ = normals_.follows_points() && colors_.follows_points() &&
                         std::ranges::all_of(uvs_, &Primvar::follows_points);
    }

    void add_index(const Corner& corner) {
        const auto [found, is_new] =
            numbers_.try_emplace(shares_points_ ? corner.point : corner.number, primitive_.positions.size());
        primitive_.indices.push_back(found->second);
        if (!is_new) return;
        primitive_.positions.push_back(to_float(vector_in(points_, 3 * corner.point, {})));
        if (normals_) primitive_.normals.push_back(to_float(vector_in(normals_.at(corner), 0, {})));
        if (colors_) {
            const Vec3 color = to_float(vector_in(colors_.at(corner), 0, {}));
            primitive_.colors.push_back({color.x, color.y, color.z, 1});
        }
        for (std::size_t set = 0; set < uvs_.size(); ++set)
            if (uvs_[set]) {
                const std::span<const double> uv = uvs_[set].at(corner);
                primitive_.uv_sets[set].push_back({static_cast<float>(uv[0]), static_cast<float>(1 - uv[1])});
            }
        if (joint_count_ == 0) return;
        std::vector<Influence>& list = influences_.emplace_back();
        const std::span<const double> joints = joints_.at(corner), weights = weights_.at(corner);
        for (std::size_t i = 0; i < std::min(joints.size(), weights.size()); ++i)
            if (const auto weight = static_cast<float>(weights[i]); weight > 0)
                list.push_back(
                    {static_cast<std::uint16_t>(to_index(joints[i], joint_count_, "a joint index")), weight});
        if (list.empty()) list.push_back({0, 1});
    }

    ScenePrimitive take(ImportContext& context) {
        if (joint_count_ > 0)
            context.note(SceneNoteKind::dropped, too_many_influences, set_influences(primitive_, influences_));
        return std::move(primitive_);
    }

private:
    std::span<const double> points_;
    Primvar normals_, colors_, joints_, weights_;
    std::vector<Primvar> uvs_;
    std::size_t joint_count_;
    bool shares_points_;
    std::unordered_map<std::size_t, std::uint32_t> numbers_;
    std::vector<std::vector<Influence>> influences_;
    ScenePrimitive primitive_;
};

} // namespace

std::int32_t Meshes::add(const Prim& prim, std::size_t joint_count) {
    const bool double_sided = prim["doubleSided"].number(prim.type == "Plane" ? 1 : 0) != 0,
               has_colors = !prim.primvar_owner("primvars:displayColor")["primvars:displayColor"].numbers().empty();
    std::vector<const Prim*> subsets = {&prim};
    for (const Prim* child : prim.children)
        if (child->type == "GeomSubset" && !child->targets("material:binding").empty()) subsets.push_back(child);
    std::vector<const Materials::Converted*> materials;
    std::vector<std::int32_t> material_indices;
    for (const Prim* subset : subsets) {
        materials.push_back(&materials_.bound_to(*subset, double_sided, has_colors));
        material_indices.push_back(materials.back()->index);
    }
    // Instances that inherit different primvars are different meshes.
    std::vector<const Spec*> identity = prim.identity();
    for (const Prim* above = prim.parent; above != nullptr; above = above->parent)
        for (const Site& site : above->sites)
            if (const auto first = site.spec->properties.lower_bound("primvars:");
                first != site.spec->properties.end() && first->first.starts_with("primvars:"))
                identity.push_back(site.spec);
    const auto [found, is_new] = known_.try_emplace({std::move(identity), material_indices, joint_count});
    if (!is_new) return found->second;

    Topology topology = {prim["points"].numbers(), prim["faceVertexCounts"].numbers(),
                         prim["faceVertexIndices"].numbers()};
    ShapeFaces shape;
    if (is_shape(prim)) {
        shape = faces_of_shape(prim);
        topology = {shape.points, shape.counts, shape.indices, shape.normals};
    } else if (const std::string_view scheme = prim["subdivisionScheme"].text();
               scheme != "none" && scheme != "bilinear") {
        context_.drop("subdivision; a mesh is drawn as its control faces");
    }
    if (std::ranges::any_of(prim["primvars:displayOpacity"].numbers(), [](double opacity) { return opacity < 1; }))
        context_.drop("a mesh's display opacity");
    if (!prim.targets("skel:blendShapeTargets").empty()) context_.drop("blend shapes");
    if (const Property* points = prim["points"].property; points != nullptr && points->samples.size() > 1)
        context_.drop("the animation of a mesh's points");
    or_throw(context_.charge(topology.indices.size(),
                             160 + (joint_count > 0 ? 8 * prim.element_size("primvars:skel:jointIndices") : 0),
                             "a mesh"));

    constexpr std::size_t hole = SIZE_MAX;
    std::vector<std::size_t> face_subsets(topology.counts.size());
    std::vector<PrimitiveBuilder> builders;
    for (std::size_t subset = 0; subset < subsets.size(); ++subset) {
        builders.emplace_back(prim, topology, *materials[subset], joint_count);
        if (subset == 0) continue;
        for (const double face : (*subsets[subset])["indices"].numbers())
            face_subsets[to_index(face, face_subsets.size(), "a subset's face")] = subset;
    }
    for (const double face : prim["holeIndices"].numbers())
        face_subsets[to_index(face, face_subsets.size(), "a hole's face")] = hole;

    const bool left_handed = prim["orientation"].text() == "leftHanded";
    Triangulator triangulator;
    for (std::size_t face = 0, first = 0; face < topology.counts.size(); ++face) {
        const std::size_t size =
            to_index(topology.counts[face], topology.indices.size() - first + 1, "a face's vertex count");
        const auto corner = [&](std::size_t i) {
            const std::size_t number = first + (left_handed ? (size - i) % size : i);
            return Corner{face, number,
                          to_index(topology.indices[number], topology.points.size() / 3, "a face's vertex")};
        };
        if (size < 3) context_.drop("points and lines");
        if (size >= 3 && face_subsets[face] != hole)
            for (const std::uint32_t i : triangulator.cut(
                     size, [&](std::size_t k) { return vector_in(topology.points, 3 * corner(k).point, {}); }))
                builders[face_subsets[face]].add_index(corner(i));
        first += size;
    }
    SceneMesh mesh = {.name = prim.name};
    for (PrimitiveBuilder& builder : builders) mesh.primitives.push_back(builder.take(context_));
    return found->second = append(context_.scene.meshes, std::move(mesh));
}

} // namespace drft::import_detail::usd
