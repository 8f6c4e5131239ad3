#pragma once

#include <drft/format/mesh_builder.hpp>
#include <drft/format/scene.hpp>

#include <array>
#include <deque>
#include <initializer_list>
#include <vector>

namespace drft::demo {

inline constexpr Vec3 up = {0, 1, 0};

enum class Stuff : std::uint8_t { paving, masonry, plaster, ground, matte, foliage, water, lamp };
inline constexpr std::size_t stuff_count = 8;

/// From 0 to 1, the same for the same arguments.
float lattice_value(std::int64_t a, std::int64_t b, std::int64_t c);
/// Smooth, from 0 to 1. It repeats every `period` cells.
float smooth_noise(float x, float y, int period, int layer);
/// The level direction that many turns round from +X toward +Z.
Vec3 heading(float turns);

inline Vec3 mix(Vec3 a, Vec3 b, float share) {
    return a + (b - a) * share;
}

/// Collects shapes, one mesh for each stuff. Points are in a frame that `stand_at` moves about.
class Site {
public:
    /// The frame's x runs along `heading(turns)`.
    void stand_at(Vec3 origin, float turns = 0);
    /// The next of a fixed sequence. Never draw twice among one call's arguments, whose order is the compiler's choice.
    float draw(float low = 0, float high = 1);
    Vec3 draw_direction();

    void box(Stuff stuff, Vec3 low, Vec3 high, Vec3 color);
    /// Counter-clockwise from the front.
    void quad(Stuff stuff, Vec3 a, Vec3 b, Vec3 c, Vec3 d, Vec3 color);
    void triangle(Stuff stuff, Vec3 a, Vec3 b, Vec3 c, Vec3 color);
    void rod(Stuff stuff, Vec3 from, Vec3 to, float radius, float end_radius, Vec3 color, std::uint32_t segments = 6);
    /// Turns an outline of (radius, height) points about the vertical. Its outside is on the right, going along it.
    void lathe(Stuff stuff, Vec3 base, std::initializer_list<Vec2> outline, Vec3 color, std::uint32_t segments = 14);
    /// Arrays that the caller made in the frame.
    void mesh(Stuff stuff, std::span<const Vec3> positions, std::span<const Vec3> normals, std::span<const Vec3> colors,
              std::span<const std::uint32_t> indices);
    void ball(Stuff stuff, Vec3 centre, float radius, Vec3 color);
    void light(Vec3 position, Vec3 color, float candela, float range);

    const MeshBuilder& builder(Stuff stuff) const { return builders_[static_cast<std::size_t>(stuff)]; }
    std::span<const Light> lights() const { return lights_; }

private:
    MeshBuilder& into(Stuff stuff) { return builders_[static_cast<std::size_t>(stuff)]; }
    Vec3 forward() const { return {-right_.z, 0, right_.x}; }
    Vec3 place(Vec3 point) const { return origin_ + right_ * point.x + Vec3{0, point.y, 0} + forward() * point.z; }

    std::array<MeshBuilder, stuff_count> builders_ = {MeshBuilder(), MeshBuilder(), MeshBuilder(), MeshBuilder(),
                                                      MeshBuilder(), MeshBuilder(), MeshBuilder(), MeshBuilder()};
    std::vector<Light> lights_;
    Vec3 origin_, right_ = {1, 0, 0};
    std::int64_t draws_ = 0;
};

inline constexpr float terrace_height = 2.4F;
inline constexpr Vec3 limestone = {0.78F, 0.69F, 0.54F}, terracotta = {0.5F, 0.17F, 0.07F};

/// A site, drawn at each placement or, with none, where it stands.
struct PlacedSite {
    Site site;
    std::vector<Mat4> placements;
};
/// As a GLB.
Status write_sites(std::string_view name, const std::deque<PlacedSite>& sites, const char* path);

// The parts that buildings are made of, in the site's frame.
void add_hipped_roof(Site& site, Vec3 low, Vec3 high, float pitch = 0.5F);
void add_window(Site& site, Vec3 sill, Vec3 shutters);
void add_door(Site& site, Vec3 foot);
void add_lamp_post(Site& site, Vec3 foot, float height);
void add_gallery(Site& site, int bays, Vec3 color, Vec3 shutters);
void add_tower(Site& site, Vec3 centre);
void add_fountain(Site& site);
void add_orange_tree(Site& site, Vec3 foot);
void add_cypress(Site& site, Vec3 foot, float height, float leaf_size);

void add_buildings(Site& site);
void add_garden(Site& site);
void add_landscape(Site& site);

/// A picture that repeats, with the normal map of its relief.
struct StonePictures {
    Array<std::byte> albedo, normals;
};
Result<StonePictures> paint_stones(int courses, int stones_a_course, int layer);
Result<Array<std::byte>> paint_plaster();

} // namespace drft::demo
