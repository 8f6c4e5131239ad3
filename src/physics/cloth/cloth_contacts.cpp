// The planes that a cloth's particles may meet in a step: each is tangent to something at its nearest point.
//
// A particle keeps the nearest plane for each of six directions. That holds it in any corner, and owes nothing to the
// order in which things are found.

#include "physics/cloth/cloth_solver.hpp"

#include "collide/internal/facet.hpp"
#include "collide/internal/obstacles.hpp"
#include "collide/internal/shape_measures.hpp"
#include "physics/world/world.hpp"

#include <bit>
#include <tuple>

namespace drft::physics_detail {

using namespace collide_detail;

namespace {

/// Particles whose bounds are tested together.
constexpr std::size_t run_length = 32;
/// Metres a second at which an overlap is taken out.
constexpr float recovery_speed = 0.5F;

class Finder {
public:
    Finder(const World& world, const Cloth& cloth, ClothWork& work)
        : world_(world), fabric_(cloth.definition->fabric), origin_(cloth.next.origin),
          particles_(std::span(cloth.next_elements).first(cloth.definition->particle_count())), work_(work) {}

    /// Finds the planes of a run of particles.
    void search(std::size_t first) {
        begin_ = first;
        end_ = std::min(first + run_length, particles_.size());
        Aabb box;
        for (std::size_t i = begin_; i < end_; ++i)
            box = merge(box,
                        grown(Aabb{particles_[i].position, particles_[i].position}, std::max(work_.reaches[i], 0.0F)));
        const DAabb around = moved(to_double(box), origin_);
        std::uint32_t colliders = 0;
        for (const std::uint32_t slot : work_.near_bodies) {
            const Body& body = world_.bodies[slot];
            body_ = &body;
            collider_ = body.is_fixed() ? 0 : ++colliders;
            travel_ =
                (length(body.linear_velocity) + length(body.angular_velocity) * body.geometry.reach) * world_.seconds;
            if (const DAabb wide = grown(around, travel_); overlaps(wide, to_double(body.bounds)))
                slot == set_slot ? meet_set(wide) : meet_body(slot, wide);
        }
    }

private:
    void meet_body(std::uint32_t slot, const DAabb& box) {
        const Body& body = *body_;
        const Children& parts = body.geometry.parts;
        parts.visit_near(
            [&] { return body.local_box(box); },
            [&](std::size_t i) { meet_solid(body.view_of(parts[i], origin_), friction_at(slot, i, no_triangle)); });
        if (!body.geometry.surface) return;
        body.geometry.surface->visit_triangles(rounded_out(body.local_box(box)), [&](const Triangle& triangle) {
            const auto corner = [&](std::size_t i) {
                return to_float(body.world_point(to_double(triangle.corners[i])) - origin_);
            };
            meet_triangle({corner(0), corner(1), corner(2)}, triangle, friction_at(slot, 0, triangle.index));
            return true;
        });
    }

    void meet_set(const DAabb& box) {
        const SetState& set = SetState::of(*world_.set);
        set.walks.around(set, box, [&](const Candidate& candidate) {
            if (candidate.solid() != Solid::surface)
                return meet_solid(solid_view(set, candidate, origin_),
                                  friction_at(set_slot, candidate.slot(), no_triangle));
            triangles_around(set, candidate, box, [&](const WorldTriangle& triangle) {
                const ConvexView view = triangle.view(origin_);
                meet_triangle({view.points[0], view.points[1], view.points[2]}, triangle,
                              friction_at(set_slot, candidate.slot(), triangle.index));
            });
        });
    }

    float friction_at(std::uint32_t slot, std::size_t part, std::uint32_t triangle) const {
        const MaterialId material = material_at(world_, slot, static_cast<std::uint32_t>(part), triangle);
        return square_root(fabric_.friction * material_of(world_, *body_, material).friction);
    }

    /// Visits the particles that can reach a box, with how far they reach.
    template <class Visit>
    void for_those_near(const Aabb& box, Visit visit) const {
        for (std::size_t i = begin_; i < end_; ++i) {
            const Vec3 at = particles_[i].position;
            const float reach = work_.reaches[i] + travel_;
            if (work_.reaches[i] >= 0 && max_component(max(box.min - at, at - box.max)) <= reach) visit(i, at, reach);
        }
    }

    void meet_solid(const ConvexView& solid, float friction) {
        for_those_near(bounds_of(solid), [&](std::size_t i, Vec3 at, float reach) {
            if (const std::optional<Proximity> nearest = proximity(solid, sphere_view(at, 0), reach))
                offer(i, nearest->normal, nearest->distance, friction);
        });
    }

    /// As for bodies, it pushes by its front and its convex edges.
    void meet_triangle(const Facet& front, const auto& flags, float friction) {
        if (front.is_degenerate()) return;
        const auto& [a, b, c] = front.corners;
        for_those_near({min(a, min(b, c)), max(a, max(b, c))}, [&](std::size_t i, Vec3 at, float reach) {
            const bool from_back = flags.two_sided && front.height_of(at) < 0;
            const Facet facet = from_back ? front.back() : front;
            const unsigned convex = from_back ? flags.back_convex_edges : flags.convex_edges;
            const float height = facet.height_of(at);
            if (height > reach || height < -fabric_.thickness) return;
            unsigned beyond = 0;
            for (unsigned edge = 0; edge < 3; ++edge) {
                const Vec3 from = facet.corners[edge];
                if (dot(cross(facet.corners[(edge + 1) % 3] - from, at - from), facet.normal) < 0) beyond |= 1U << edge;
            }
            // Where the surface goes on, the next triangle answers for a particle that is behind this one's plane.
            if ((beyond & convex) == 0) {
                if (beyond == 0 || height >= 0) offer(i, facet.normal, height, friction);
            } else if (const auto nearest =
                           height >= 0 ? proximity(facet.view(), sphere_view(at, 0), reach) : std::nullopt) {
                offer(i, nearest->normal, nearest->distance, friction);
            }
        });
    }

    void offer(std::size_t particle, Vec3 normal, float distance, float friction) {
        const std::size_t axis = greatest_axis(abs(normal)), plane = 2 * axis + (normal[axis] < 0 ? 1 : 0);
        const Vec3 arm = collider_ == 0
                             ? Vec3{}
                             : to_float(origin_ - body_->centre) + particles_[particle].position - normal * distance;
        const ClothContact contact = {normal,   distance - fabric_.thickness,         arm,
                                      friction, static_cast<std::uint32_t>(particle), collider_};
        ClothContact& kept = work_.nearest[(particle - begin_) * ClothWork::planes + plane];
        std::uint8_t& found = work_.found[particle - begin_];
        const auto rank = [](const ClothContact& c) {
            return std::tie(c.separation, c.collider, c.normal.x, c.normal.y, c.normal.z, c.friction);
        };
        if ((found >> plane & 1) == 0 || rank(contact) < rank(kept)) kept = contact;
        found |= static_cast<std::uint8_t>(1U << plane);
    }

    const World& world_;
    const ClothFabric& fabric_;
    DVec3 origin_;
    std::span<const Particle> particles_;
    ClothWork& work_;
    std::size_t begin_ = 0, end_ = 0;
    /// What is being met, and how far it may move in the step.
    const Body* body_ = nullptr;
    std::uint32_t collider_ = 0;
    float travel_ = 0;
};

} // namespace

ClothCollider collider_of(const World& world, std::uint32_t slot) {
    const Body& body = world.bodies[slot];
    Dynamics dynamics = body.is_movable() ? body.dynamics() : Dynamics{};
    if (body.is_movable()) dynamics.acceleration = world.options.gravity * body.gravity_scale;
    return {slot, dynamics, body.waiting ? Vec3{} : body.linear_velocity,
            body.waiting ? Vec3{} : body.angular_velocity};
}

bool find_cloth_contacts(const World& world, const Cloth& cloth, ClothWork& work) {
    work.contacts.clear();
    work.colliders.clear();
    if (!work.colliders.reserve(work.near_bodies.size() + 1) || !work.found.resize(run_length) ||
        !work.nearest.resize(run_length * ClothWork::planes))
        return false;
    work.colliders.push_back_reserved({set_slot, {}, {}, {}});
    for (const std::uint32_t slot : work.near_bodies)
        if (!world.bodies[slot].is_fixed()) work.colliders.push_back_reserved(collider_of(world, slot));
    Finder finder(world, cloth, work);
    for (std::size_t first = 0; first < cloth.definition->particle_count() && !work.near_bodies.empty();
         first += run_length) {
        finder.search(first);
        if (!work.contacts.reserve_more(run_length * ClothWork::planes)) return false;
        for (std::size_t i = 0; i < run_length; ++i) {
            const std::size_t start = work.contacts.size();
            for (unsigned found = std::exchange(work.found[i], 0); found != 0; found &= found - 1) {
                ClothContact contact =
                    work.nearest[i * ClothWork::planes + static_cast<std::size_t>(std::countr_zero(found))];
                contact.separation = std::max(contact.separation, -recovery_speed * world.seconds);
                work.contacts.push_back_reserved(contact);
                // What does not move has the last word.
                for (std::size_t k = work.contacts.size() - 1;
                     k > start && work.contacts[k - 1].collider < contact.collider; --k)
                    std::swap(work.contacts[k], work.contacts[k - 1]);
            }
        }
    }
    return true;
}

} // namespace drft::physics_detail
