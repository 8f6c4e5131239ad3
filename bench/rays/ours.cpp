#include "subject.hpp"

#include <drft/collide/surface_queries.hpp>
#include <drft/collide/triangle_mesh.hpp>

#include "harness/harness.hpp"

namespace drft::bench {
namespace {

Ray ray_of(const Cast& cast) {
    return {to_double(cast.origin), to_double(cast.vector) * double{ray_range}};
}

class Ours final : public Subject {
public:
    explicit Ours(const scenes::Triangles& mesh)
        : mesh_(must(TriangleMesh::build(mesh.positions, mesh.indices, {.classify_edges = false}))) {}
    explicit Ours(MappedFile file) : file_(std::move(file)), mesh_(must(TriangleMesh::open(file_.bytes()))) {}

    std::size_t bytes() const override { return mesh_.bytes().size(); }

    Tally cast_rays(std::span<const Cast> rays) const override {
        Tally tally;
        for (const Cast& ray : rays)
            if (const auto hit = cast_ray(mesh_, {}, ray_of(ray))) tally.add(hit->fraction * ray_range);
        return tally;
    }

    Tally cast_batches(std::span<const Cast> rays) const override {
        std::vector<Ray> batch(batch_size);
        std::vector<std::optional<Hit>> hits(batch_size);
        Tally tally;
        for (std::size_t first = 0; first < rays.size(); first += batch_size) {
            const std::size_t count = std::min(batch_size, rays.size() - first);
            for (std::size_t i = 0; i < count; ++i) batch[i] = ray_of(rays[first + i]);
            drft::cast_rays(mesh_, {}, std::span(batch).first(count), hits);
            for (const auto& hit : std::span(hits).first(count))
                if (hit) tally.add(hit->fraction * ray_range);
        }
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

    std::string stored_form() const override {
        return {reinterpret_cast<const char*>(mesh_.bytes().data()), mesh_.bytes().size()};
    }

    std::unique_ptr<Subject> open(const std::string& path) const override {
        return std::make_unique<Ours>(must(MappedFile::open(path.c_str())));
    }

private:
    MappedFile file_;
    TriangleMesh mesh_;
};

} // namespace

std::unique_ptr<Subject> build_ours(const scenes::Triangles& mesh) {
    return std::make_unique<Ours>(mesh);
}

} // namespace drft::bench
