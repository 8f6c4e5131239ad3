#include "entrant.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace drft::bench {

Entrant::Entrant(std::string name, const Scene& scene, std::unique_ptr<Engine> engine)
    : name_(std::move(name)), scene_(&scene), engine_(std::move(engine)) {
    add_due();
    engine_->finish_setup();
    engine_->step();
    ++steps_;
}

void Entrant::add_due() {
    for (const Assembly& assembly : scene_->assemblies) {
        if (assembly.first_step != steps_) continue;
        engine_->add(assembly);
        for (const JointSpec& joint : assembly.joints) {
            const auto within = [&](const BodySpec& body) {
                return rotate(to_double(conjugate(body.rotation)), joint.anchor - body.position);
            };
            joints_.push_back({{bodies_.size() + joint.a, bodies_.size() + joint.b},
                               {within(assembly.bodies[joint.a]), within(assembly.bodies[joint.b])}});
        }
        for (const BodySpec& body : assembly.bodies) bodies_.push_back(&body);
    }
}

void Entrant::step() {
    add_due();
    engine_->step();
    ++steps_;
}

void Entrant::measure_gaps() {
    mean_gap_ = max_gap_ = 0;
    for (const Anchors& joint : joints_) {
        const auto anchor = [&](std::size_t side) {
            const Pose pose = engine_->body(joint.bodies[side]).pose;
            return pose.position + rotate(to_double(pose.rotation), joint.points[side]);
        };
        const double gap = length(anchor(0) - anchor(1));
        mean_gap_ += gap / static_cast<double>(joints_.size());
        max_gap_ = std::max(max_gap_, gap);
    }
    peak_gap_ = std::max(peak_gap_, max_gap_);
}

std::size_t Entrant::lost_bodies() const {
    std::size_t lost = 0;
    for (std::size_t i = 0; i < bodies_.size(); ++i)
        if (bodies_[i]->kind == BodyKind::dynamic && scene_->is_lost(engine_->body(i).centre)) ++lost;
    return lost;
}

std::string Entrant::quality() const {
    double count = 0, awake = 0, heights = 0, speeds = 0, drift = 0;
    for (std::size_t i = 0; i < bodies_.size(); ++i) {
        if (bodies_[i]->kind != BodyKind::dynamic) continue;
        const BodyNow body = engine_->body(i);
        const DVec3 moved = body.pose.position - bodies_[i]->position;
        drift = std::max(drift, std::hypot(moved.x, moved.z));
        count += 1;
        awake += body.awake ? 1 : 0;
        heights += body.centre.y;
        speeds += length(body.velocity);
    }
    std::ostringstream line;
    line.precision(4);
    line << lost_bodies() << " lost, " << static_cast<int>(awake) << " awake, mean height " << heights / count
         << " m and speed " << speeds / count << " m/s";
    if (scene_->stands) line << "; top " << engine_->body(bodies_.size() - 1).centre.y << " m, drift " << drift << " m";
    line.precision(3);
    if (!joints_.empty())
        line << "; gaps " << 1000 * mean_gap_ << " mm, at most " << 1000 * max_gap_ << ", peak " << 1000 * peak_gap_;
    return line.str();
}

} // namespace drft::bench
