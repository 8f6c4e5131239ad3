// Reads areas, links and blockers from the options and from the nodes' extras, as docs/navigation.md describes them.

#include "bake/navigation/marks.hpp"

#include "bake/mesh/source_triangles.hpp"
#include "bake/output/records.hpp"
#include "bake/scene/transform.hpp"
#include "format/internal/json.hpp"
#include "format/internal/navigation_marks.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

using format_detail::Json;
using format_detail::JsonKind;
using format_detail::NavigationMarks;

class MarkReader {
public:
    MarkReader(BakeContext& context, const MeshLayout& layout, std::span<const SceneMaterial> materials)
        : context_(context), layout_(layout), nodes_(layout.graph.nodes), materials_(materials),
          plan_{std::vector<bool>(nodes_.size()), std::vector<std::uint32_t>(nodes_.size())},
          material_areas_(materials.size()), blocker_of_(nodes_.size(), -1) {}

    Result<NavigationPlan> run(const BakeOptions& options) {
        for (const std::string& name : options.navigation_excludes)
            if (!visit_named(name, [&](std::uint32_t node) { plan_.excluded[node] = true; }))
                return Error(ErrorCode::invalid_argument,
                             "it has no node or mesh named %s to leave out of the navigation mesh",
                             Quoted(name).c_str());
        for (std::uint32_t node = 0; node < nodes_.size(); ++node)
            if (const Status read = read_extras(node); !read)
                return read.error().within("node %s", Quoted(nodes_[node].name).c_str());
        for (const BakeArea& area : options.navigation_areas) DRFT_TRY(add_named_area(area));
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            if (nodes_[i].parent < 0) continue;
            const std::size_t parent = to_index(nodes_[i].parent);
            if (plan_.excluded[parent]) plan_.excluded[i] = true;
            if (plan_.node_areas[i] == 0) plan_.node_areas[i] = plan_.node_areas[parent];
            if (blocker_of_[i] < 0) blocker_of_[i] = blocker_of_[parent];
        }
        for (const PrimitiveInstance& instance : layout_.instances) {
            const std::int32_t material = layout_.primitive(instance.node, instance.primitive).material;
            const std::uint32_t own = material < 0 ? 0 : material_areas_[to_index(material)];
            plan_.instance_areas.push_back(own != 0 ? own : plan_.node_areas[instance.node]);
        }
        DRFT_TRY_ASSIGN(const std::vector<NavigationMarks::Blocker> blockers, measure_blockers());
        if (areas_.empty() && links_.empty() && blockers.empty()) return std::move(plan_);
        for (const NavigationMarks::Link& link : links_)
            for (const Vec3 end : {link.from, link.to}) plan_.link_ends.emplace_back(link.name, end);
        const std::vector<NavigationMarks> records = {{areas_, links_, blockers}};
        DRFT_TRY(check_marks(records));
        DRFT_TRY(add_records(plan_.chunks, records));
        return std::move(plan_);
    }

private:
    /// The nodes that have the name, or whose mesh does. False if there are none.
    bool visit_named(std::string_view name, FunctionRef<void(std::uint32_t)> visit) const {
        bool found = false;
        for (std::uint32_t i = 0; i < nodes_.size(); ++i)
            if (nodes_[i].name == name || (nodes_[i].mesh >= 0 && layout_.mesh_of(i).name == name)) {
                visit(i);
                found = true;
            }
        return found;
    }

    /// Adds it if it is new.
    Result<std::uint32_t> area_named(std::string_view name, std::optional<double> cost) {
        auto found = std::ranges::find(areas_, name, &NavigationMarks::Area::name);
        if (found == areas_.end()) {
            if (areas_.size() == NavigationMarks::max_areas)
                return Error(ErrorCode::limit_exceeded, "the area %s is past the 15 that a navigation mesh may have",
                             Quoted(name).c_str());
            found = areas_.insert(found, {storage_.keep(std::string(name))});
        }
        if (cost && !(*cost >= 1e-6))
            return Error(ErrorCode::invalid_argument, "the area %s needs a cost above 0", Quoted(name).c_str());
        if (cost) found->cost = *cost < 1e30 ? static_cast<float>(*cost) : std::numeric_limits<float>::infinity();
        return static_cast<std::uint32_t>(found - areas_.begin() + 1);
    }

    Status add_named_area(const BakeArea& named) {
        bool found = std::ranges::count(areas_, named.name, &NavigationMarks::Area::name) != 0;
        DRFT_TRY_ASSIGN(const std::uint32_t area, area_named(named.name, named.cost));
        found |= visit_named(named.name, [&](std::uint32_t node) { plan_.node_areas[node] = area; });
        for (std::size_t i = 0; i < materials_.size(); ++i)
            if (materials_[i].name == named.name || materials_[i].substance == named.name) {
                material_areas_[i] = area;
                found = true;
            }
        if (found && !named.name.empty()) return {};
        return Error(ErrorCode::invalid_argument,
                     "it has no node, mesh, material or substance named %s to make an area of",
                     Quoted(named.name).c_str());
    }

    /// Blender writes a switch as 0 or 1.
    static bool is_on(Json value) { return value.boolean() || value.number() != 0; }

    Status read_extras(std::uint32_t node) {
        const std::string& text = nodes_[node].extras;
        if (text.find("\"nav") == std::string::npos) return {};
        DRFT_TRY_ASSIGN(const format_detail::JsonDocument document,
                        format_detail::JsonDocument::parse(text, context_.limits().max_json_depth, nullptr));
        const Json extras = document.root(), name = extras["navArea"], cost = extras["navCost"],
                   link = extras["navLink"];
        if ((name && name.string().empty()) || (link && link.string().empty()))
            return Error(ErrorCode::malformed, "its navArea and navLink must be names");
        if (cost && !name) return Error(ErrorCode::malformed, "it has a navCost and no navArea");
        using format_detail::JsonKind;
        if (cost && !cost.is(JsonKind::number)) return Error(ErrorCode::malformed, "its navCost must be a number");
        for (const char* key : {"navBlocker", "navOneWay"})
            if (extras[key].is(JsonKind::string))
                return Error(ErrorCode::malformed, "its %s must be true or false, and is text", key);
        std::uint32_t area = 0;
        if (name) {
            DRFT_TRY_ASSIGN(area, area_named(name.string(), cost ? std::optional(cost.number()) : std::nullopt));
        }
        if (is_on(extras["navBlocker"])) {
            plan_.excluded[node] = true;
            blocker_of_[node] = import_detail::append(blocker_nodes_, node);
        }
        if (!link) {
            plan_.node_areas[node] = area;
            return {};
        }
        if (by_name_.empty())
            for (std::uint32_t i = 0; i < nodes_.size(); ++i) by_name_.emplace(nodes_[i].name, i);
        const auto target = by_name_.find(link.string());
        if (target == by_name_.end())
            return Error(ErrorCode::malformed, "its navLink names %s, and there is no such node",
                         Quoted(link.string()).c_str());
        const auto position_of = [&](std::uint32_t of) { return to_float(layout_.graph.world[of].column(3)); };
        links_.push_back({nodes_[node].name, position_of(node), position_of(target->second), area,
                          is_on(extras["navOneWay"]) ? 1U : 0U});
        return {};
    }

    /// Each is the box round the meshes at and under its node, along that node's axes. With no mesh it is the node's
    /// cube from -1 to 1, as Blender shows an empty.
    Result<std::vector<NavigationMarks::Blocker>> measure_blockers() const {
        std::vector<NavigationMarks::Blocker> blockers;
        std::vector<DAabb> boxes(blocker_nodes_.size());
        const auto frame_of = [&](std::size_t i) { return RigidFrame::of(layout_.graph.world[blocker_nodes_[i]]); };
        for (const PrimitiveInstance& instance : layout_.instances) {
            if (blocker_of_[instance.node] < 0) continue;
            const std::size_t i = to_index(blocker_of_[instance.node]);
            TriangleSoup soup;
            DRFT_TRY(add_to_soup(context_, layout_, instance, "a blocker", soup, frame_of(i).inverse().matrix()));
            for (const std::uint32_t index : soup.indices) boxes[i] = merge(boxes[i], to_double(soup.positions[index]));
        }
        for (std::size_t i = 0; i < boxes.size(); ++i) {
            const RigidFrame frame = frame_of(i);
            if (is_empty(boxes[i]))
                boxes[i] = transform_bounds(frame.inverse().matrix() * layout_.graph.world[blocker_nodes_[i]],
                                            DAabb{{-1, -1, -1}, {1, 1, 1}});
            blockers.push_back({nodes_[blocker_nodes_[i]].name,
                                to_float((frame * RigidFrame{centre(boxes[i])}).position), to_float(frame.rotation),
                                to_float(extent(boxes[i]) / 2.0)});
        }
        return blockers;
    }

    BakeContext& context_;
    const MeshLayout& layout_;
    std::span<const SceneNode> nodes_;
    std::span<const SceneMaterial> materials_;
    NavigationPlan plan_;
    std::vector<std::uint32_t> material_areas_, blocker_nodes_;
    std::vector<std::int32_t> blocker_of_; ///< For each node, a place in `blocker_nodes_` or -1.
    std::map<std::string_view, std::uint32_t> by_name_;
    std::vector<NavigationMarks::Area> areas_;
    std::vector<NavigationMarks::Link> links_;
    RecordStorage storage_;
};

} // namespace

Result<NavigationPlan> plan_navigation(BakeContext& context, const MeshLayout& layout,
                                       std::span<const SceneMaterial> materials, const BakeOptions& options) {
    return options.navigation ? MarkReader(context, layout, materials).run(options) : NavigationPlan();
}

} // namespace drft::bake_detail
