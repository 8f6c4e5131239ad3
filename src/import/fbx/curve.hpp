#pragma once

#include "import/fbx/document.hpp"

#include <optional>
#include <vector>

namespace drft::import_detail::fbx {

/// A time, in ticks, at which a curve may have a corner.
struct Knot {
    double tick;
    bool jumps; ///< It may also be discontinuous there.
};

/// One number as a function of time. Times are in the file's ticks, which a double holds exactly for 54 hours.
class Curve {
public:
    /// From an AnimationCurve object or an FBX 6 channel. Nothing if it has no keys, or, with a note, damaged ones.
    static std::optional<Curve> read(const Document& document, const Record& record);

    double at(double tick) const;
    double first_tick() const { return keys_.front().tick; }
    double last_tick() const { return keys_.back().tick; }
    /// Whether it has one value at all times.
    bool is_flat() const { return flat_; }
    /// Adds its keys from `start` to `stop`, and their repetitions.
    void add_knots(double start, double stop, std::vector<Knot>& knots, Budget& budget) const;

    enum class Segment : std::uint8_t { hold, hold_next, linear, cubic };

    /// A slope, in units a tick, and how far along the segment its Bezier handle reaches.
    struct Tangent {
        double slope = 0, weight = 1.0 / 3;
    };

    struct Key {
        double tick = 0, value = 0;
        Segment segment = Segment::linear; ///< To the next key.
        Tangent in = {}, out = {};
    };

private:
    struct Extrapolation {
        enum class Mode : char { constant = 'C', repeat = 'R', mirror = 'M', keep_slope = 'K', accumulate = 'A' };
        Mode mode = Mode::constant;
        double cycles = 0; ///< After these it holds still. It may be infinite.

        bool repeats() const { return mode == Mode::repeat || mode == Mode::mirror || mode == Mode::accumulate; }
    };

    static Extrapolation read_extrapolation(const Document& document, const Record& record);
    double within(double tick) const;
    double end_slope(bool after) const;
    bool jumps_at(std::size_t key) const;

    std::vector<Key> keys_; ///< At least one, in order.
    Extrapolation before_, after_;
    bool flat_ = false;
};

/// The keys of either version, with automatic tangents worked out. Nothing if they are damaged.
std::optional<std::vector<Curve::Key>> read_keys(const Document& document, const Record& record);

} // namespace drft::import_detail::fbx
