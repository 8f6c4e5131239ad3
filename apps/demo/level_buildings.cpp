#include "model_builder.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

// Fronts run along the frame's x and face its +z.

namespace drft::demo {
namespace {

constexpr Vec3 ochre = {0.85F, 0.52F, 0.2F}, cream = {0.88F, 0.78F, 0.6F}, rose = {0.76F, 0.36F, 0.24F};
constexpr Vec3 teal = {0.04F, 0.22F, 0.22F}, oak = {0.16F, 0.075F, 0.035F}, iron = {0.025F, 0.025F, 0.03F};
constexpr Vec3 dark_glass = {0.02F, 0.03F, 0.045F};

float counted(int number) {
    return static_cast<float>(number);
}

/// The point that many turns round an upright circle, from its right over its top.
Vec3 on_circle(Vec3 centre, float radius, float turns) {
    const Vec3 way = heading(turns);
    return centre + Vec3{way.x, way.z, 0} * radius;
}

/// A half ring of wedge stones, from the plane of `centre` back by `depth`.
void add_arch_ring(ModelBuilder& model, Vec3 centre, float radius, float width, float depth) {
    constexpr int stones = 13;
    const Vec3 back = {0, 0, -depth};
    for (int i = 0; i < stones; ++i) {
        const float from = counted(i) / (2 * stones), to = counted(i + 1) / (2 * stones);
        const float outer = radius + (i == stones / 2 ? 1.35F : 1) * width;
        const Vec3 corners[] = {on_circle(centre, radius, from), on_circle(centre, outer, from),
                                on_circle(centre, outer, to), on_circle(centre, radius, to)};
        const Vec3 color = (i % 2 == 0 ? limestone : mix(limestone, terracotta, 0.55F)) * model.random(0.92F, 1.05F);
        model.quad(MaterialId::plaster, corners[0], corners[1], corners[2], corners[3], color);
        model.quad(MaterialId::plaster, corners[3] + back, corners[2] + back, corners[1] + back, corners[0] + back,
                   color);
        for (int edge = 0; edge < 4; ++edge) {
            const Vec3 a = corners[edge], b = corners[(edge + 1) % 4];
            model.quad(MaterialId::plaster, a, a + back, b + back, b, color);
        }
    }
}

void add_column(ModelBuilder& model, Vec3 foot, float height) {
    model.box(MaterialId::plaster, foot + Vec3{-0.33F, 0, -0.33F}, foot + Vec3{0.33F, 0.25F, 0.33F}, limestone);
    model.lathe(MaterialId::plaster, foot,
                {{0.3F, 0.25F},
                 {0.3F, 0.33F},
                 {0.22F, 0.42F},
                 {0.21F, height / 2},
                 {0.18F, height - 0.5F},
                 {0.22F, height - 0.46F},
                 {0.19F, height - 0.4F},
                 {0.32F, height - 0.15F}},
                limestone);
    model.box(MaterialId::plaster, foot + Vec3{-0.35F, height - 0.15F, -0.35F}, foot + Vec3{0.35F, height, 0.35F},
              limestone);
}

struct Arcade {
    int bays;
    float bay, spring, top;
    Vec3 color;
    bool end_columns = true;
};

/// Round arches on columns from x = 0, with a wall half a metre thick above them and a cornice.
void add_arcade(ModelBuilder& model, const Arcade& arcade) {
    constexpr int steps = 10;
    const float radius = arcade.bay / 2 - 0.29F, length = counted(arcade.bays) * arcade.bay;
    for (int bay = 0; bay <= arcade.bays; ++bay) {
        const float x = counted(bay) * arcade.bay;
        if (arcade.end_columns || (bay > 0 && bay < arcade.bays)) add_column(model, {x, 0, 0}, arcade.spring);
        model.box(MaterialId::plaster, {x - 0.25F, arcade.spring, -0.25F}, {x + 0.25F, arcade.top, 0.25F},
                  arcade.color);
        if (bay == arcade.bays) break;
        const Vec3 centre = {x + arcade.bay / 2, arcade.spring, 0.29F};
        add_arch_ring(model, centre, radius, 0.28F, 0.58F);
        for (int i = 0; i < steps; ++i) {
            const Vec3 a = on_circle(centre, radius + 0.04F, counted(i + 1) / (2 * steps));
            const Vec3 b = on_circle(centre, radius + 0.04F, counted(i) / (2 * steps));
            for (const auto& [left, right, z] : {std::tuple(a, b, 0.25F), std::tuple(b, a, -0.25F)})
                model.quad(MaterialId::plaster, {left.x, left.y, z}, {right.x, right.y, z}, {right.x, arcade.top, z},
                           {left.x, arcade.top, z}, arcade.color);
        }
    }
    model.box(MaterialId::plaster, {-0.38F, arcade.top, -0.38F}, {length + 0.38F, arcade.top + 0.18F, 0.38F},
              limestone);
}

/// Barrel tiles on a slope that rises from the eave to the ridge. A ridge shorter than the eave makes hips.
void add_roof_slope(ModelBuilder& model, Vec3 eave_start, Vec3 eave_end, Vec3 ridge_start, Vec3 ridge_end) {
    const Vec3 along = normalize(eave_end - eave_start);
    const float width = length(eave_end - eave_start), hip = dot(ridge_start - eave_start, along);
    const Vec3 rise = ridge_start - eave_start - along * hip;
    model.triangle(MaterialId::matte, eave_start, eave_end, ridge_end, terracotta * 0.45F);
    if (length(ridge_end - ridge_start) > 0.01F)
        model.triangle(MaterialId::matte, eave_start, ridge_end, ridge_start, terracotta * 0.45F);
    const int rows = static_cast<int>(width / 0.32F);
    for (int row = 0; row < rows; ++row) {
        const float x = (counted(row) + 0.5F) * width / counted(rows);
        const float reach = std::min(1.0F, std::min(x, width - x) / hip) * length(rise);
        for (int tile = 0; counted(tile) * 0.8F + 0.05F < reach; ++tile) {
            const Vec3 start = eave_start + along * x, way = normalize(rise);
            const Vec3 color = mix(terracotta, {0.68F, 0.34F, 0.16F}, model.random());
            model.rod(MaterialId::matte, start + way * (counted(tile) * 0.8F),
                      start + way * std::min(reach, counted(tile) * 0.8F + 0.85F), 0.125F, 0.09F, color, 5);
        }
    }
    model.rod(MaterialId::matte, eave_start, ridge_start, 0.16F, 0.16F, terracotta);
}

/// `base` is the middle of its floor.
void add_lantern(ModelBuilder& model, Vec3 base) {
    model.lathe(MaterialId::lamp, base, {{0, 0}, {0.11F, 0}, {0.18F, 0.38F}}, {1, 0.62F, 0.22F}, 6);
    model.lathe(MaterialId::matte, base, {{0, 0.38F}, {0.25F, 0.38F}, {0.06F, 0.55F}, {0, 0.68F}}, iron, 6);
    for (int i = 0; i < 6; ++i) {
        const Vec3 out = heading(counted(i) / 6);
        model.rod(MaterialId::matte, base + out * 0.11F, base + out * 0.18F + up * 0.38F, 0.014F, 0.014F, iron, 3);
    }
}

void add_rotunda(ModelBuilder& model, Vec3 centre) {
    constexpr float side = 2.2F, inradius = side * 1.2071F, top = 3.9F;
    for (int i = 0; i < 8; ++i) {
        const float turns = counted(i) / 8;
        model.set_frame(centre + heading(turns + 0.25F) * inradius - heading(turns) * (side / 2), turns);
        add_arcade(model, {1, side, 2.6F, top + counted(i % 2) * 0.004F, cream, i % 2 == 0});
    }
    model.set_frame(centre + up * top);
    model.lathe(MaterialId::plaster, {}, {{0, 0.1F}, {3.1F, 0.1F}, {3.1F, 0.55F}, {2.8F, 0.6F}}, cream, 32);
    model.lathe(MaterialId::plaster, up * 0.55F,
                {{2.9F, 0},
                 {2.86F, 0.5F},
                 {2.72F, 1},
                 {2.5F, 1.45F},
                 {2.2F, 1.87F},
                 {1.85F, 2.22F},
                 {1.45F, 2.5F},
                 {1, 2.72F},
                 {0.5F, 2.86F},
                 {0.2F, 3},
                 {0.08F, 3.3F},
                 {0, 4}},
                {0.13F, 0.42F, 0.38F}, 32);
}

void add_balustrade(ModelBuilder& model, Vec3 from, Vec3 to) {
    const int count = static_cast<int>(length(to - from) / 0.36F);
    for (int i = 1; i < count; ++i)
        model.lathe(MaterialId::plaster, mix(from, to, counted(i) / counted(count)),
                    {{0.08F, -0.1F}, {0.05F, 0.1F}, {0.1F, 0.28F}, {0.045F, 0.6F}, {0.08F, 0.86F}}, limestone, 6);
    model.rod(MaterialId::plaster, from + up * 0.9F, to + up * 0.9F, 0.11F, 0.11F, limestone);
    for (const Vec3 end : {from, to}) {
        model.box(MaterialId::plaster, end + Vec3{-0.22F, -0.3F, -0.22F}, end + Vec3{0.22F, 1.05F, 0.22F}, limestone);
        model.lathe(MaterialId::plaster, end,
                    {{0.1F, 1.05F}, {0.18F, 1.17F}, {0.18F, 1.28F}, {0.1F, 1.38F}, {0, 1.41F}}, limestone);
    }
}

/// A wedge from the pavement at `foot` up to the terrace at `head`, which is further along -z.
void add_wedge(ModelBuilder& model, MaterialId top, float left, float right, float foot, float head, Vec3 color) {
    model.quad(top, {left, 0, foot}, {right, 0, foot}, {right, terrace_height, head}, {left, terrace_height, head},
               color);
    model.triangle(MaterialId::masonry, {right, 0, foot}, {right, 0, head}, {right, terrace_height, head}, color);
    model.triangle(MaterialId::masonry, {left, 0, head}, {left, 0, foot}, {left, terrace_height, head}, color);
}

void add_floors(ModelBuilder& model) {
    constexpr Vec3 pavement = {0.74F, 0.66F, 0.56F}, wall = {0.8F, 0.68F, 0.52F};
    constexpr float h = terrace_height;
    model.set_frame({});
    model.box(MaterialId::masonry, {-20, -6, -10}, {13, -0.2F, 20}, wall);
    model.box(MaterialId::paving, {-20, -0.2F, -10}, {13, 0, 20}, pavement);
    model.box(MaterialId::masonry, {-20, -6, -28}, {13, h - 0.2F, -10}, wall);
    model.box(MaterialId::paving, {-20, h - 0.2F, -28}, {13, h, -9.9F}, pavement);

    constexpr int steps = 15;
    for (int step = 1; step <= steps; ++step) {
        const float y = h * counted(step) / steps, z = -9.9F + 0.34F * counted(steps + 1 - step);
        model.box(MaterialId::plaster, {-3, y - h / steps, -9.9F}, {3, y - 0.04F, z - 0.04F}, limestone * 0.7F);
        model.box(MaterialId::plaster, {-3, y - 0.04F, z - 0.38F + (step == steps ? 0.04F : 0)}, {3, y, z},
                  limestone * model.random(0.92F, 1.02F));
    }
    for (const float side : {-1.0F, 1.0F}) {
        add_wedge(model, MaterialId::plaster, side * 3.25F - 0.25F, side * 3.25F + 0.25F, -4.4F, -9.9F, limestone);
        add_balustrade(model, {side * 3.25F, 0.15F, -4.7F}, {side * 3.25F, h, -9.8F});
        add_lamp_post(model, {side * 4.2F, 0, -4.2F}, 2.9F);
    }
    add_wedge(model, MaterialId::paving, 9.4F, 12, 1, -9.9F, pavement);
    add_balustrade(model, {9.6F, 0.1F, 0.5F}, {9.6F, h, -9.8F});
    add_balustrade(model, {3.26F, h, -10.1F}, {9.59F, h, -10.1F});
    add_balustrade(model, {-11, h, -10.1F}, {-3.26F, h, -10.1F});
    add_balustrade(model, {12.7F, h, -27.7F}, {12.7F, h, -10.3F});
    add_balustrade(model, {5, h, -27.7F}, {12.2F, h, -27.7F});
    add_balustrade(model, {12.7F, 0, -9.6F}, {12.7F, 0, 1.3F});
    add_balustrade(model, {-19.7F, 0, 19.7F}, {12.7F, 0, 19.7F});
    add_lamp_post(model, {-5.5F, 0, 7}, 2.9F);
}

} // namespace

/// Over the top of a box.
void add_hipped_roof(ModelBuilder& model, Vec3 low, Vec3 high, float pitch) {
    const float left = low.x - 0.6F, right = high.x + 0.6F, back = low.z - 0.6F, front = high.z + 0.6F;
    const float y = high.y + 0.12F, run = std::min(right - left, front - back) / 2, peak = y + run * pitch;
    model.box(MaterialId::matte, {left + 0.1F, high.y, back + 0.1F}, {right - 0.1F, y, front - 0.1F}, oak * 1.6F);
    const Vec3 eaves[] = {{left, y, front}, {right, y, front}, {right, y, back}, {left, y, back}};
    const Vec3 ridge[] = {{left + run, peak, front - run},
                          {right - run, peak, front - run},
                          {right - run, peak, back + run},
                          {left + run, peak, back + run}};
    for (int i = 0; i < 4; ++i) add_roof_slope(model, eaves[i], eaves[(i + 1) % 4], ridge[i], ridge[(i + 1) % 4]);
    if (length(ridge[2] - ridge[0]) > 0.01F) model.rod(MaterialId::matte, ridge[0], ridge[2], 0.17F, 0.17F, terracotta);
}

void add_window(ModelBuilder& model, Vec3 sill, Vec3 shutters) {
    const auto box = [&](MaterialId material, Vec3 low, Vec3 high, Vec3 color) {
        model.box(material, sill + low, sill + high, color);
    };
    box(MaterialId::matte, {-0.42F, 0, 0}, {0.42F, 1.5F, 0.02F}, dark_glass);
    box(MaterialId::matte, {-0.025F, 0, 0}, {0.025F, 1.5F, 0.05F}, cream);
    for (const float y : {0.5F, 1.0F})
        box(MaterialId::matte, {-0.42F, y - 0.02F, 0}, {0.42F, y + 0.02F, 0.045F}, cream);
    box(MaterialId::plaster, {-0.62F, -0.12F, 0}, {0.62F, 0, 0.22F}, limestone);
    box(MaterialId::plaster, {-0.6F, 1.5F, 0}, {0.6F, 1.68F, 0.14F}, limestone);
    for (const float side : {-1.0F, 1.0F}) {
        box(MaterialId::matte, {side * 0.42F, 0.02F, 0}, {side * 0.86F, 1.48F, 0.06F}, shutters);
        for (const float y : {0.1F, 0.8F})
            box(MaterialId::matte, {side * 0.49F, y, 0}, {side * 0.79F, y + 0.6F, 0.08F}, shutters * 1.4F);
    }
}

void add_door(ModelBuilder& model, Vec3 foot) {
    for (int plank = 0; plank < 8; ++plank) {
        const float x = counted(plank - 4) * 0.2F;
        const float top = 2 + square_root(0.8F - std::fabs(x + 0.1F) * std::fabs(x + 0.1F));
        model.box(MaterialId::matte, foot + Vec3{x + 0.005F, 0, 0}, foot + Vec3{x + 0.195F, top, 0.05F},
                  oak * model.random(0.8F, 1.3F));
    }
    add_arch_ring(model, foot + Vec3{0, 2, 0.14F}, 0.76F, 0.3F, 0.14F);
    for (const float side : {-1.0F, 1.0F})
        model.box(MaterialId::plaster, foot + Vec3{side * 0.76F, 0, 0}, foot + Vec3{side * 1.06F, 2, 0.14F}, limestone);
}

void add_lamp_post(ModelBuilder& model, Vec3 foot, float height) {
    model.lathe(MaterialId::matte, foot,
                {{0.17F, 0},
                 {0.15F, 0.12F},
                 {0.08F, 0.25F},
                 {0.07F, height / 4},
                 {0.04F, height / 3},
                 {0.035F, height - 0.12F},
                 {0.13F, height}},
                iron, 8);
    add_lantern(model, foot + up * height);
}

/// Two storeys, the upper one resting on an arcade over a walk.
void add_gallery(ModelBuilder& model, int bays, Vec3 color, Vec3 shutters) {
    constexpr float bay = 3, floor = 4.3F, eaves = 7.4F, walk = 3.4F, depth = 8;
    const float length = counted(bays) * bay;
    add_arcade(model, {bays, bay, 2.5F, floor, color});
    model.box(MaterialId::plaster, {-0.25F, 0, -depth}, {length + 0.25F, floor, -walk}, mix(color, cream, 0.6F));
    model.box(MaterialId::plaster, {-0.25F, floor, -depth}, {length + 0.25F, eaves, 0.25F}, color);
    add_hipped_roof(model, {-0.25F, 0, -depth}, {length + 0.25F, eaves, 0.25F});
    for (int i = 0; i < bays; ++i) {
        const float x = (counted(i) + 0.5F) * bay;
        add_window(model, {x, floor + 0.95F, 0.25F}, shutters);
        model.box(MaterialId::matte, {x + 1.4F, floor - 0.22F, -walk}, {x + 1.6F, floor, -0.25F}, oak);
        if (i % 2 == 1) {
            add_window(model, {x, 1.1F, -walk}, shutters);
            continue;
        }
        add_door(model, {x, 0, -walk});
        model.rod(MaterialId::matte, {x, 3.5F, -1.6F}, {x, floor, -1.6F}, 0.015F, 0.015F, iron, 3);
        add_lantern(model, {x, 2.85F, -1.6F});
        model.light({x, 2.7F, -1.6F}, {1, 0.62F, 0.28F}, 5, 4.5F);
    }
}

void add_tower(ModelBuilder& model, Vec3 centre) {
    constexpr float half = 2.1F, shaft = 11.2F, belfry = 3;
    model.set_frame(centre);
    model.box(MaterialId::masonry, {-half - 0.25F, 0, -half - 0.25F}, {half + 0.25F, shaft, half + 0.25F},
              {0.9F, 0.76F, 0.56F});
    for (const float y : {4.2F, 7.6F, shaft})
        model.box(MaterialId::plaster, {-half - 0.42F, y - 0.22F, -half - 0.42F},
                  {half + 0.42F, y + 0.01F, half + 0.42F}, limestone);
    add_hipped_roof(model, {-half - 0.2F, 0, -half - 0.2F}, {half + 0.2F, shaft + belfry + 0.18F, half + 0.2F}, 0.85F);
    model.lathe(MaterialId::matte, up * (shaft + 1),
                {{0, 0.1F}, {0.6F, 0}, {0.42F, 0.3F}, {0.33F, 0.85F}, {0.05F, 1.05F}, {0.05F, 2}},
                {0.25F, 0.15F, 0.04F});
    add_door(model, {0, 0, half + 0.25F});
    for (int side = 0; side < 4; ++side) {
        const float turns = counted(side) / 4;
        model.set_frame(centre + up * shaft + (heading(turns + 0.25F) - heading(turns)) * half, turns);
        add_arcade(model, {2, half, 1.7F, belfry, cream, side % 2 == 0});
        const Vec3 dial = {half, -1.9F, 0.3F};
        for (int hour = 0; hour < 12; ++hour) {
            const Vec3 rim = on_circle(dial, 0.95F, counted(hour) / 12),
                       next = on_circle(dial, 0.95F, counted(hour + 1) / 12);
            model.triangle(MaterialId::matte, dial, rim, next, {0.05F, 0.14F, 0.3F});
            model.rod(MaterialId::plaster, rim, next, 0.08F, 0.08F, limestone);
            model.rod(MaterialId::matte, mix(dial, rim, 0.68F), mix(dial, rim, 0.86F), 0.035F, 0.035F, ochre, 4);
        }
        model.rod(MaterialId::matte, dial, on_circle(dial, 0.5F, -0.11F), 0.06F, 0.03F, ochre, 4);
        model.rod(MaterialId::matte, dial, on_circle(dial, 0.7F, 0.42F), 0.05F, 0.02F, ochre, 4);
        model.box(MaterialId::matte, {half - 0.16F, -6, 0.25F}, {half + 0.16F, -4.6F, 0.27F}, dark_glass);
    }
}

void add_buildings(ModelBuilder& model) {
    add_floors(model);
    model.set_frame({-11.5F, 0, 14.5F}, 0.75F);
    add_gallery(model, 8, ochre, teal);
    model.set_frame({-10.5F, terrace_height, -18});
    add_gallery(model, 5, rose, {0.1F, 0.17F, 0.08F});
    add_tower(model, {-13.6F, terrace_height, -15.5F});
    add_rotunda(model, {9, terrace_height, -19});
    model.set_frame({12.6F, 0, 2}, 0.25F);
    add_arcade(model, {6, 2.85F, 2.4F, 4, cream});
    model.box(MaterialId::masonry, {0, 0, -0.15F}, {17.1F, 0.8F, 0.15F}, limestone);
}

} // namespace drft::demo
