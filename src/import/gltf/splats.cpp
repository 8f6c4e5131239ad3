// KHR_gaussian_splatting. A scene's splats belong to no node, so each is taken through its node's matrix M. Its
// covariance is A A^T for A = M R S, and turning A's columns until they are orthogonal (one-sided Jacobi) leaves that
// unchanged and gives the new R S.

#include "import/splats/splats.hpp"

#include "base/internal/elementary.hpp"
#include "import/gltf/sections.hpp"
#include "import/internal/gltf_accessor.hpp"

#include <cmath>

namespace drft::import_detail::gltf {
namespace {

struct SplatCloud {
    std::vector<SceneSplat> splats;
    std::vector<SceneHarmonics> harmonics;
};

float srgb_from_linear(float value) {
    return value > 0.0031308F ? static_cast<float>(1.055 * power(value, 1 / 2.4) - 0.055) : 12.92F * value;
}

SplatCloud read_cloud(const Document& document, const Json& primitive) {
    const Json attributes = primitive["attributes"];
    const std::size_t count = open_accessor(document, attributes["POSITION"]).count;
    // Drafts of the extension began the names with an underscore.
    const auto named = [&](const std::string& name) {
        const std::string ratified = "KHR_gaussian_splatting:" + name, draft = '_' + name;
        for (const Json& index : attributes.members())
            if (index.key() == ratified || index.key() == draft || index.key() == name) return index;
        return Json();
    };
    const auto read = [&]<class Element>(const char* name, std::size_t least_width, Element blank) {
        const Json index = named(name);
        if (!index) return std::vector<Element>();
        const Accessor accessor = open_accessor(document, index);
        require_width(accessor, index, least_width, sizeof blank / sizeof(float[1]));
        if (accessor.count != count) index.refuse("has another count than POSITION");
        return read_elements(document, accessor, {}, blank);
    };
    const std::vector<Vec3> positions = read("POSITION", 3, Vec3()), scales = read("SCALE", 3, Vec3());
    const std::vector<Quat> rotations = read("ROTATION", 4, Quat());
    const std::vector<float> opacities = read("OPACITY", 1, 1.0F);
    const std::vector<Vec3> diffuse = read("SH_DEGREE_0_COEF_0", 3, Vec3());
    const std::vector<Vec4> colors =
        diffuse.empty() || opacities.empty() ? read("COLOR_0", 3, Vec4{1, 1, 1, 1}) : std::vector<Vec4>();
    if (scales.size() != count || rotations.size() != count || (diffuse.size() != count && colors.size() != count))
        throw Error(ErrorCode::malformed, "its splats lack a scale, a rotation or a color");
    const std::vector<Vec3> first_degree[] = {read("SH_DEGREE_1_COEF_0", 3, Vec3()),
                                              read("SH_DEGREE_1_COEF_1", 3, Vec3()),
                                              read("SH_DEGREE_1_COEF_2", 3, Vec3())};
    const bool is_linear = splat_extension(primitive)["colorSpace"].text().starts_with("lin");
    const bool has_harmonics =
        !is_linear && !first_degree[0].empty() && !first_degree[1].empty() && !first_degree[2].empty();
    if (is_linear && !first_degree[0].empty()) document.context.drop("spherical harmonics in linear light");
    if (named("SH_DEGREE_2_COEF_0")) document.context.drop("spherical harmonics above degree 1");

    document.charge(count, sizeof(SceneSplat) + sizeof(SceneHarmonics), "the splats");
    SplatCloud cloud;
    cloud.splats.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        const float opacity = !opacities.empty() ? opacities[i] : !colors.empty() ? colors[i].w : 1;
        Vec4 color = diffuse.empty() ? Vec4{colors[i].x, colors[i].y, colors[i].z, opacity}
                                     : splat_color(to_double(diffuse[i]), opacity);
        if (is_linear)
            color = {srgb_from_linear(color.x), srgb_from_linear(color.y), srgb_from_linear(color.z), opacity};
        cloud.splats.push_back({positions[i], abs(scales[i]), rotations[i], color});
        if (has_harmonics) cloud.harmonics.push_back({first_degree[0][i], first_degree[1][i], first_degree[2][i]});
    }
    return cloud;
}

void orthogonalise(DVec3 (&axes)[3]) {
    constexpr int most_sweeps = 8;
    for (int step = 0, settled = 0; step < 3 * most_sweeps && settled < 3; ++step) {
        DVec3 &a = axes[step % 3], &b = axes[(step + 1) % 3];
        const double ab = dot(a, b);
        const bool is_orthogonal = !(ab * ab > 1e-12 * dot(a, a) * dot(b, b));
        settled = is_orthogonal ? settled + 1 : 0;
        if (is_orthogonal) continue;
        const double cotangent = (dot(b, b) - dot(a, a)) / (2 * ab);
        const double tangent =
            (cotangent < 0 ? -1 : 1) / (std::fabs(cotangent) + square_root(1 + cotangent * cotangent));
        const double cosine = 1 / square_root(1 + tangent * tangent);
        b = (b + std::exchange(a, (a - b * tangent) * cosine) * tangent) * cosine;
    }
}

SceneSplat transformed(SceneSplat splat, const DMat4& matrix) {
    splat.position = to_float(transform_point(matrix, to_double(splat.position)));
    // These are left for `finish_splats` to find.
    if (!is_finite(splat.rotation) || splat.rotation == Quat{0, 0, 0, 0}) return splat;
    DMat4 shape = matrix * compose(DVec3(), normalize(to_double(splat.rotation)), to_double(splat.scale));
    DVec3 axes[] = {shape.column(0), shape.column(1), shape.column(2)};
    orthogonalise(axes);
    for (std::size_t i = 0; i < 9; ++i) shape.m[i / 3 * 4 + i % 3] = axes[i / 3][i % 3];
    SceneNode parts;
    set_local_transform(parts, shape);
    splat.scale = to_float(abs(parts.scale));
    splat.rotation = to_float(parts.rotation);
    return splat;
}

/// For one color the three coefficients are a vector, (-c2, -c0, c1), that turns with the node.
SceneHarmonics transformed(SceneHarmonics harmonics, const DMat4& matrix) {
    for (std::size_t color = 0; color < 3; ++color) {
        const DVec3 before = {-harmonics[2][color], -harmonics[0][color], harmonics[1][color]};
        const Vec3 after = to_float(normalize(transform_direction(matrix, before)) * length(before));
        harmonics[0][color] = -after.y;
        harmonics[1][color] = after.z;
        harmonics[2][color] = -after.x;
    }
    return harmonics;
}

void place_cloud(const Document& document, const SplatCloud& cloud, const DMat4& matrix) {
    Scene& scene = document.context.scene;
    document.charge(cloud.splats.size(), sizeof(SceneSplat) + sizeof(SceneHarmonics), "the splats");
    const bool moved = matrix != DMat4();
    if (!cloud.harmonics.empty()) scene.splat_harmonics.resize(scene.splats.size());
    for (const SceneSplat& splat : cloud.splats) scene.splats.push_back(moved ? transformed(splat, matrix) : splat);
    for (const SceneHarmonics& harmonics : cloud.harmonics)
        scene.splat_harmonics.push_back(moved ? transformed(harmonics, matrix) : harmonics);
}

} // namespace

void read_splats(const Document& document) {
    Scene& scene = document.context.scene;
    const std::vector<Json> meshes = document.root["meshes"].items();
    std::vector<std::optional<std::vector<SplatCloud>>> clouds(meshes.size());
    std::vector<DMat4> world;
    for (std::size_t i = 0; i < scene.nodes.size(); ++i) {
        const SceneNode& node = scene.nodes[i];
        if (node.mesh < 0) continue;
        const auto mesh = static_cast<std::size_t>(node.mesh);
        std::optional<std::vector<SplatCloud>>& own = clouds[mesh];
        if (!own)
            own = within("mesh", mesh, [&] {
                std::vector<SplatCloud> found;
                for (const Json& primitive : meshes[mesh]["primitives"].items())
                    if (splat_extension(primitive)) found.push_back(read_cloud(document, primitive));
                return found;
            });
        for (const SplatCloud& cloud : *own) {
            if (world.empty()) world = world_transforms(scene);
            if (node.instances.empty()) place_cloud(document, cloud, world[i]);
            for (const DMat4& instance : node.instances) place_cloud(document, cloud, world[i] * instance);
        }
    }
    if (scene.splats.empty()) return;
    if (!scene.splat_harmonics.empty()) scene.splat_harmonics.resize(scene.splats.size());
    if (document.root["animations"]) document.context.drop("any animation of splats");
    or_throw(finish_splats(document.context));
}

} // namespace drft::import_detail::gltf
