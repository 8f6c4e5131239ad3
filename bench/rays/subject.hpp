#pragma once

#include "scenes/terrain.hpp"

#include <memory>
#include <span>

namespace drft::bench {

inline constexpr float ray_range = 1000, capsule_radius = 0.4F, capsule_half_height = 0.5F;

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
    /// No hits from a library without sweeps.
    virtual Tally sweep_capsules(std::span<const Cast> sweeps) const = 0;
};

std::unique_ptr<Subject> build_ours(const scenes::Triangles& mesh);
std::unique_ptr<Subject> build_embree(const scenes::Triangles& mesh);
std::unique_ptr<Subject> build_bullet(const scenes::Triangles& mesh);
std::unique_ptr<Subject> build_jolt(const scenes::Triangles& mesh);

} // namespace drft::bench
