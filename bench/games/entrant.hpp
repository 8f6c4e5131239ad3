#pragma once

#include "engine.hpp"

namespace drft::bench {

/// An engine on its way through a scene, and how well it is doing.
class Entrant {
public:
    /// Adds what the scene starts with, and takes the first step.
    Entrant(std::string name, const Scene& scene, std::unique_ptr<Engine> engine);

    /// Adds what is due, and steps.
    void step();
    /// Notes the joints' gaps as they are now.
    void measure_gaps();
    /// Bodies lost, the joints' gaps, drift and what is still moving, as one line.
    std::string quality() const;
    std::size_t lost_bodies() const;

    const std::string& name() const { return name_; }
    Engine& engine() const { return *engine_; }

private:
    struct Anchors {
        std::size_t bodies[2];
        DVec3 points[2];
    };

    void add_due();

    std::string name_;
    const Scene* scene_;
    std::unique_ptr<Engine> engine_;
    std::vector<const BodySpec*> bodies_;
    std::vector<Anchors> joints_;
    int steps_ = 0;
    /// Metres: the mean and the greatest as last measured, and the greatest ever.
    double mean_gap_ = 0, max_gap_ = 0, peak_gap_ = 0;
};

} // namespace drft::bench
