#include "subject.hpp"

#include <drft/collide/surface_queries.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "harness/harness.hpp"

namespace drft::bench {
namespace {

class Ours final : public Subject {
public:
    explicit Ours(const scenes::Triangles& mesh)
        : mesh_(must(TriangleMesh::build(mesh.positions, mesh.indices, {.classify_edges = false}))) {}

    std::size_t bytes() const override { return mesh_.bytes().size(); }

    Tally cast_rays(std::span<const Cast> rays) const override {
        Tally tally;
        for (const Cast& ray : rays)
            if (const auto hit =
                    cast_ray(mesh_, {}, {to_double(ray.origin), to_double(ray.vector) * double{ray_range}}))
                tally.add(hit->fraction * ray_range);
        return tally;
    }

    Tally sweep_capsules(std::span<const Cast> sweeps) const override {
        const ConvexShape capsule = must(ConvexShape::capsule(capsule_radius, capsule_half_height));
        Tally tally;
        for (const Cast& sweep : sweeps)
            if (const auto hit = cast_shape(capsule, {to_double(sweep.origin)}, to_double(sweep.vector), mesh_, {}))
                tally.add(hit->fraction);
        return tally;
    }

private:
    TriangleMesh mesh_;
};

} // namespace

std::unique_ptr<Subject> build_ours(const scenes::Triangles& mesh) {
    return std::make_unique<Ours>(mesh);
}

} // namespace drft::bench
