#pragma once

#include <drft/format/mesh_builder.hpp>
#include <drft/format/scene.hpp>

#include <array>
#include <deque>
#include <initializer_list>
#include <vector>

namespace drft::demo {

inline constexpr Vec3 up = {0, 1, 0};

enum class MaterialId : std::uint8_t { paving, masonry, plaster, ground, matte, foliage, water, lamp };
inline constexpr std::size_t material_count = 8;

/// From 0 to 1, the same for the same arguments.
float lattice_value(std::int64_t a, std::int64_t b, std::int64_t c);
/// Smooth, from 0 to 1. It repeats every `period` cells.
float smooth_noise(float x, float y, int period, int layer);
/// The level direction that many turns round from +X toward +Z.
Vec3 heading(float turns);

inline Vec3 mix(Vec3 a, Vec3 b, float share) {
    return a + (b - a) * share;
}

/// Collects shapes, one mesh for each material. Points are in a frame that `set_frame` moves about.
class ModelBuilder {
public:
    /// The frame's x runs along `heading(turns)`.
    void set_frame(Vec3 origin, float turns = 0);
    /// The next of a fixed sequence. Never call it twice among one call's arguments, whose order is the compiler's
    /// choice.
    float random(float low = 0, float high = 1);
    Vec3 random_direction();

    void box(MaterialId material, Vec3 low, Vec3 high, Vec3 color);
    /// Counter-clockwise from the front.
    void quad(MaterialId material, Vec3 a, Vec3 b, Vec3 c, Vec3 d, Vec3 color);
    void triangle(MaterialId material, Vec3 a, Vec3 b, Vec3 c, Vec3 color);
    void rod(MaterialId material, Vec3 from, Vec3 to, float radius, float end_radius, Vec3 color,
             std::uint32_t segments = 6);
    /// Turns an outline of (radius, height) points about the vertical. Its outside is on the right, going along it.
    void lathe(MaterialId material, Vec3 base, std::initializer_list<Vec2> outline, Vec3 color,
               std::uint32_t segments = 14);
    /// Arrays that the caller made in the frame.
    void mesh(MaterialId material, std::span<const Vec3> positions, std::span<const Vec3> normals,
              std::span<const Vec3> colors, std::span<const std::uint32_t> indices);
    void ball(MaterialId material, Vec3 centre, float radius, Vec3 color);
    void light(Vec3 position, Vec3 color, float candela, float range);

    const MeshBuilder& builder(MaterialId material) const { return builders_[static_cast<std::size_t>(material)]; }
    std::span<const Light> lights() const { return lights_; }

private:
    MeshBuilder& into(MaterialId material) { return builders_[static_cast<std::size_t>(material)]; }
    Vec3 forward() const { return {-right_.z, 0, right_.x}; }
    Vec3 place(Vec3 point) const { return origin_ + right_ * point.x + Vec3{0, point.y, 0} + forward() * point.z; }

    std::array<MeshBuilder, material_count> builders_ = {MeshBuilder(), MeshBuilder(), MeshBuilder(), MeshBuilder(),
                                                         MeshBuilder(), MeshBuilder(), MeshBuilder(), MeshBuilder()};
    std::vector<Light> lights_;
    Vec3 origin_, right_ = {1, 0, 0};
    std::int64_t random_count_ = 0;
};

inline constexpr float terrace_height = 2.4F;
inline constexpr Vec3 limestone = {0.78F, 0.69F, 0.54F}, terracotta = {0.5F, 0.17F, 0.07F};

/// A model, drawn at each placement or, with none, where it stands.
struct PlacedModel {
    ModelBuilder model;
    std::vector<Mat4> placements;
};
/// As a GLB.
Status write_models(std::string_view name, const std::deque<PlacedModel>& models, const char* path);

// The parts that buildings are made of, in the builder's frame.
void add_hipped_roof(ModelBuilder& model, Vec3 low, Vec3 high, float pitch = 0.5F);
void add_window(ModelBuilder& model, Vec3 sill, Vec3 shutters);
void add_door(ModelBuilder& model, Vec3 foot);
void add_lamp_post(ModelBuilder& model, Vec3 foot, float height);
void add_gallery(ModelBuilder& model, int bays, Vec3 color, Vec3 shutters);
void add_tower(ModelBuilder& model, Vec3 centre);
void add_fountain(ModelBuilder& model);
void add_orange_tree(ModelBuilder& model, Vec3 foot);
void add_cypress(ModelBuilder& model, Vec3 foot, float height, float leaf_size);

void add_buildings(ModelBuilder& model);
void add_garden(ModelBuilder& model);
void add_landscape(ModelBuilder& model);

/// A texture that repeats, with the normal map of its relief.
struct StoneTextures {
    Array<std::byte> albedo, normals;
};
Result<StoneTextures> paint_stones(int courses, int stones_a_course, int layer);
Result<Array<std::byte>> paint_plaster();

} // namespace drft::demo
