#include "base/internal/elementary.hpp"
#include "level.hpp"
#include "model_builder.hpp"

#include <algorithm>
#include <cmath>

namespace drft::demo {
namespace {

/// Blocks of houses lie `pitch` apart, with a street along each multiple of it.
constexpr float pitch = 44, street = 5, town_radius = 112, land_half_side = 192;
constexpr Vec3 pavement = {0.74F, 0.66F, 0.56F};
constexpr Vec3 wall_colors[] = {{0.85F, 0.55F, 0.2F}, {0.78F, 0.4F, 0.3F}, {0.86F, 0.78F, 0.6F}, {0.5F, 0.58F, 0.6F}};
constexpr Vec3 shutter_colors[] = {
    {0.04F, 0.22F, 0.24F}, {0.1F, 0.17F, 0.08F}, {0.3F, 0.07F, 0.04F}, {0.75F, 0.72F, 0.62F}};
constexpr float house_half = 5.5F;

Mat4 standing_at(Vec3 foot, float turns = 0, float scale = 1) {
    return compose(foot, axis_angle(up, static_cast<float>(2 * pi) * turns), Vec3{scale, scale, scale});
}

/// Level under the town, and hills beyond.
float land_height(float x, float z) {
    const float hills = std::clamp((std::max(std::fabs(x), std::fabs(z)) - town_radius) / 70, 0.0F, 1.0F);
    const auto swell = [&](float size, int layer) { return smooth_noise(x / size + 50, z / size + 50, 1000, layer); };
    return hills * hills * (4 + 26 * swell(70, 71) + 4 * swell(19, 72)) - 0.05F;
}

void add_land(ModelBuilder& model) {
    constexpr std::uint32_t cells = 96;
    std::vector<Vec3> positions, normals, colors;
    std::vector<std::uint32_t> indices;
    for (std::uint32_t j = 0; j <= cells; ++j) {
        for (std::uint32_t i = 0; i <= cells; ++i) {
            const float x = land_half_side * (2 * static_cast<float>(i) / cells - 1);
            const float z = land_half_side * (2 * static_cast<float>(j) / cells - 1), y = land_height(x, z);
            positions.push_back({x, y, z});
            normals.push_back(normalize(Vec3{y - land_height(x + 1, z), 1, y - land_height(x, z + 1)}));
            colors.push_back(
                mix({0.13F, 0.21F, 0.05F}, {0.36F, 0.34F, 0.11F}, smooth_noise(x / 30 + 50, z / 30 + 50, 1000, 73)));
            const std::uint32_t here = j * (cells + 1) + i, ahead = here + cells + 1;
            if (i < cells && j < cells)
                indices.insert(indices.end(), {here, ahead, here + 1, here + 1, ahead, ahead + 1});
        }
    }
    model.mesh(MaterialId::ground, positions, normals, colors, indices);
    for (int j = -7; j < 7; ++j)
        for (int i = -7; i < 7; ++i) {
            const float x = 16 * static_cast<float>(i), z = 16 * static_cast<float>(j);
            model.quad(MaterialId::paving, {x, 0, z}, {x, 0, z + 16}, {x + 16, 0, z + 16}, {x + 16, 0, z}, pavement);
        }
}

/// About the origin, with a door on each side.
void add_house(ModelBuilder& model, std::size_t kind) {
    const int storeys = 2 + static_cast<int>(kind % 2);
    const Vec3 low = {-house_half, -0.2F, -house_half},
               high = {house_half, 3.2F * static_cast<float>(storeys) + 0.6F, house_half};
    model.box(MaterialId::plaster, low, high, wall_colors[kind]);
    model.box(MaterialId::masonry, low - Vec3{0.06F, 0, 0.06F}, {high.x + 0.06F, 0.7F, high.z + 0.06F}, limestone);
    add_hipped_roof(model, low, high, 0.4F);
    for (int side = 0; side < 4; ++side) {
        model.set_frame({}, static_cast<float>(side) / 4);
        add_door(model, {0, 0, house_half + 0.06F});
        for (int storey = 0; storey < storeys; ++storey)
            for (const float x : {-3.4F, 0.0F, 3.4F})
                if (storey > 0 || x != 0)
                    add_window(model, {x, 1.2F + 3.2F * static_cast<float>(storey), house_half}, shutter_colors[kind]);
    }
}

void add_square(ModelBuilder& model) {
    add_fountain(model);
    model.set_frame({-31, 0, -23});
    add_gallery(model, 7, wall_colors[0], shutter_colors[0]);
    model.set_frame({-25, 0, 30}, 0.75F);
    add_gallery(model, 7, wall_colors[1], shutter_colors[1]);
    model.set_frame({});
    add_tower(model, {9, 0, -26});
}

} // namespace

Status write_town(const char* path) {
    constexpr std::size_t kinds = std::size(wall_colors);
    std::deque<PlacedModel> models(kinds + 4);
    PlacedModel &lamp = models[kinds], &orange = models[kinds + 1], &cypress = models[kinds + 2];
    ModelBuilder& ground = models[kinds + 3].model;
    for (std::size_t kind = 0; kind < kinds; ++kind) add_house(models[kind].model, kind);
    add_lamp_post(lamp.model, {}, 3);
    lamp.model.light({0, 2.75F, 0.3F}, {1, 0.62F, 0.28F}, 12, 9);
    add_orange_tree(orange.model, {});
    add_cypress(cypress.model, {}, 10, 0.45F);
    add_land(ground);
    add_square(ground);

    const float inset = street + house_half;
    for (int j = -2; j < 2; ++j) {
        for (int i = -2; i < 2; ++i) {
            const Vec3 corner = {pitch * static_cast<float>(i), 0, pitch * static_cast<float>(j)};
            for (const Vec3 way : {Vec3{0, 0, 0}, {1, 0, 0}, {0, 0, 1}, {1, 0, 1}}) {
                const Vec3 inward = Vec3{1, 0, 1} - way * 2.0F, street_corner = corner + way * pitch;
                const Vec3 lot = street_corner + inward * inset;
                if (way.x == way.z) lamp.placements.push_back(standing_at(street_corner + inward * (street - 1)));
                if (max_component(abs(lot)) < pitch / 2)
                    orange.placements.push_back(standing_at(lot * 1.2F, ground.random()));
                if (max_component(abs(lot)) < pitch / 2 || (i == -1 && (j == -1 || j == 0))) continue;
                models[static_cast<std::size_t>(ground.random(0, kinds - 0.01F))].placements.push_back(
                    standing_at(lot));
            }
            if (std::abs(2 * i + 1) > 1 || std::abs(2 * j + 1) > 1)
                cypress.placements.push_back(standing_at(corner + Vec3{pitch / 2, 0, pitch / 2}, ground.random()));
        }
    }
    while (cypress.placements.size() < 160) {
        const Vec3 place = {ground.random(-185, 185), 0, ground.random(-185, 185)};
        const float turns = ground.random(), scale = ground.random(0.8F, 1.4F);
        if (max_component(abs(place)) > town_radius + 3)
            cypress.placements.push_back(standing_at(place + up * land_height(place.x, place.z), turns, scale));
    }
    return write_models("town", models, path);
}

Camera town_camera() {
    return {.position = {2, 1.7, 62}, .target = {-3, 5, 20}, .field_of_view = 0.87F};
}

} // namespace drft::demo
