#pragma once

#include "scenes/terrain.hpp"

#include <memory>
#include <span>
#include <string>

namespace drft::bench {

inline constexpr float ray_range = 1000, capsule_radius = 0.4F, capsule_half_height = 0.5F;
inline constexpr std::size_t batch_size = 1024;

/// A ray's origin and unit direction, or a sweep's start and displacement.
struct Cast {
    Vec3 origin, vector;
};

struct Tally {
    void add(double value) {
        ++hits;
        sum += value;
    }
    std::size_t hits = 0;
    double sum = 0; ///< Of a ray's metres or a sweep's fraction.
};

/// One library's triangle mesh. Making one is the build that is timed.
class Subject {
public:
    virtual ~Subject() = default;
    virtual std::size_t bytes() const = 0;
    virtual Tally cast_rays(std::span<const Cast> rays) const = 0;
    /// Through the library's call for many rays, `batch_size` at a time, if it has one.
    virtual Tally cast_batches(std::span<const Cast> rays) const { return cast_rays(rays); }
    /// No hits from a library without sweeps.
    virtual Tally sweep_capsules(std::span<const Cast> sweeps) const = 0;

    /// The form that the library would have a program store, or nothing if it has none.
    virtual std::string stored_form() const { return {}; }
    /// A mesh from a file of such bytes, ready for queries.
    virtual std::unique_ptr<Subject> open(const std::string& /*path*/) const { return nullptr; }
};

std::unique_ptr<Subject> build_ours(const scenes::Triangles& mesh);
std::unique_ptr<Subject> build_embree(const scenes::Triangles& mesh);
std::unique_ptr<Subject> build_bullet(const scenes::Triangles& mesh);
std::unique_ptr<Subject> build_jolt(const scenes::Triangles& mesh);

} // namespace drft::bench
