// Decodes keys, and works out the tangents that a file leaves to its reader. With l and r the slopes of the chords to
// a key's neighbours, those tangents are
//     automatic, with a bias b towards the right:   ((1 - b) l + (1 + b) r) / 2
//     automatic and time-independent (Catmull-Rom): the slope from one neighbour to the other
//     Kochanek-Bartels, in and out:                 (1 - t) ((1 -+ c) (1 + b) l + (1 +- c) (1 - b) r) / 2
// A bias past 5 also adds 40 (|b| - 5)^2 units a second, with the sign of b (r - l), or of b where those are level.

#include "import/fbx/curve.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace drft::import_detail::fbx {
namespace {

namespace key_flag {
constexpr std::uint32_t constant = 0x2, linear = 0x4, cubic = 0x8;
constexpr std::uint32_t constant_next = 0x100; ///< Of a constant key only.
constexpr std::uint32_t automatic = 0x100, tcb = 0x200;
constexpr std::uint32_t clamp = 0x1000, time_independent = 0x2000, clamp_progressive = 0x4000;
constexpr std::uint32_t weighted_out = 0x1000000, weighted_next_in = 0x2000000, velocity = 0x30000000;
} // namespace key_flag

/// In units a second. Chords whose slopes differ by less are level with each other.
constexpr double least_bend = 1e-6;

/// A key as it is stored. It holds the next key's incoming tangent, and not its own.
struct StoredKey {
    double tick = 0, value = 0;
    std::uint32_t flags = 0;
    /// The slopes out and into the next key, in units a second; or their biases in percent; or tension, continuity
    /// and bias.
    std::array<double, 3> data = {};
    double out_weight = 1.0 / 3, next_in_weight = 1.0 / 3;
};
using StoredKeys = std::optional<std::vector<StoredKey>>;

/// FBX 7 has parallel arrays, in which runs of keys share their flags and four words of data.
StoredKeys read_key_arrays(const Document& document, const Record& record) {
    Budget& budget = document.budget;
    const std::vector<double> ticks = record["KeyTime"].numbers(budget),
                              data = record["KeyAttrDataFloat"].numbers(budget),
                              values = record["KeyValueFloat"].numbers(budget);
    const std::vector<std::int32_t> flags = record["KeyAttrFlags"].integers(budget),
                                    runs = record["KeyAttrRefCount"].integers(budget);
    if (values.size() != ticks.size() || runs.size() < flags.size() || data.size() < 4 * flags.size()) return {};
    // From 7.2 the text form prints each word's bits as an integer.
    const bool as_bits = document.is_text() && document.tree.version >= 7200;
    const auto word = [&](std::size_t at) {
        return as_bits && data[at] == std::floor(data[at]) ? std::bit_cast<std::uint32_t>(to_integer(data[at]))
                                                           : std::bit_cast<std::uint32_t>(static_cast<float>(data[at]));
    };
    budget.charge(ticks.size(), sizeof(Curve::Key), "its keys");
    std::vector<StoredKey> keys;
    keys.reserve(ticks.size());
    StoredKey key = {.flags = key_flag::linear};
    for (std::size_t i = 0, run = 0, run_end = 0; i < ticks.size(); ++i) {
        for (; i >= run_end && run < flags.size(); ++run) {
            run_end += static_cast<std::size_t>(std::max(runs[run], 0));
            key = {.flags = static_cast<std::uint32_t>(flags[run])};
            for (std::size_t j = 0; j < 3; ++j) key.data[j] = std::bit_cast<float>(word(4 * run + j));
            if (key.flags & key_flag::tcb) continue;
            // The third word is two weights of 16 bits, and the fourth two velocities.
            if (key.flags & key_flag::weighted_out) key.out_weight = (word(4 * run + 2) & 0xFFFF) / 9999.0;
            if (key.flags & key_flag::weighted_next_in) key.next_in_weight = (word(4 * run + 2) >> 16) / 9999.0;
            if ((key.flags & key_flag::velocity) && word(4 * run + 3) != 0)
                document.context.drop("the velocity of a key's tangent");
        }
        key.tick = ticks[i];
        key.value = values[i];
        keys.push_back(key);
    }
    return keys;
}

/// FBX 6 has one list. Each key is a time, a value, and letters that say which numbers follow.
class KeyListReader {
public:
    explicit KeyListReader(const Record& list) : values_(list.values()) {}

    StoredKeys read(Budget& budget) {
        std::vector<StoredKey> keys;
        while (understood_ && values_.peek()) {
            budget.charge(1, sizeof(Curve::Key), "its keys");
            StoredKey& key = keys.emplace_back();
            key.tick = number();
            key.value = number();
            const std::string_view segment = values_.next().text;
            if (segment == "L")
                key.flags = key_flag::linear;
            else if (segment == "C")
                key.flags = key_flag::constant | (letter() == 'n' ? key_flag::constant_next : 0);
            else if (segment == "U")
                read_tangents(key);
            else
                understood_ = false;
        }
        return understood_ ? StoredKeys(std::move(keys)) : std::nullopt;
    }

private:
    void read_tangents(StoredKey& key) {
        // These are the flags that 3ds Max gives the same automatic keys in FBX 7.
        constexpr std::uint32_t eased = key_flag::automatic | key_flag::time_independent | key_flag::clamp_progressive;
        const char mode = letter();
        const bool stated = mode == 's' || mode == 'b';
        key.flags = key_flag::cubic | (stated ? 0 : mode == 't' ? key_flag::tcb : eased);
        for (double& datum : key.data)
            if (values_.peek().is_number()) datum = number();
        const char weighted = letter();
        if (weighted == 'a' || weighted == 'r') key.out_weight = number();
        if (weighted == 'a' || weighted == 'l') key.next_in_weight = number();
    }

    double number() {
        const Value value = values_.next();
        understood_ = understood_ && value.is_number();
        return value.number;
    }
    /// 0 if none comes next.
    char letter() { return values_.peek().kind == Value::Kind::letter ? values_.next().text[0] : '\0'; }

    Values values_;
    bool understood_ = true;
};

/// Sets the slopes of a key whose tangents are automatic or Kochanek-Bartels. An end has one chord for both sides.
void derive_slopes(std::span<const StoredKey> keys, std::size_t i, double ticks_per_second, Curve::Key& out) {
    const StoredKey &key = keys[i], &before = keys[i > 0 ? i - 1 : i], &after = keys[std::min(i + 1, keys.size() - 1)];
    const auto chord = [](const StoredKey& a, const StoredKey& b, double otherwise) {
        return b.tick > a.tick ? (b.value - a.value) / (b.tick - a.tick) : otherwise;
    };
    const double across = chord(before, after, 0), left = chord(before, key, across), right = chord(key, after, across);
    if (key.flags & key_flag::tcb) {
        const auto [tension, continuity, bias] = key.data;
        const double l = (1 - tension) * (1 + bias) * left / 2, r = (1 - tension) * (1 - bias) * right / 2;
        out.in.slope = (1 - continuity) * l + (1 + continuity) * r;
        out.out.slope = (1 + continuity) * l + (1 - continuity) * r;
        return;
    }
    const auto slope = [&](double percent) {
        const double bias = percent / 100;
        const double excess = std::max(std::abs(bias) - 5, 0.0);
        const bool bends_down = (left - right) * ticks_per_second > least_bend;
        const double biased = ((1 - bias) * left + (1 + bias) * right) / 2 +
                              std::copysign(40 * excess * excess, bends_down ? -bias : bias) / ticks_per_second;
        double value = key.flags & key_flag::time_independent ? across : biased;
        const bool level =
            (&before != &key && before.value == key.value) || (&after != &key && after.value == key.value);
        if ((key.flags & key_flag::clamp) && level) return 0.0;
        if (key.flags & key_flag::clamp_progressive) {
            // Flat at ends and extremes; elsewhere neither handle passes its neighbour's value.
            if (&before == &key || &after == &key || left * right <= 0) return 0.0;
            const double most = std::min(std::abs(left) / out.in.weight, std::abs(right) / out.out.weight);
            value = std::copysign(std::min(std::abs(value), most), value);
        }
        return value;
    };
    out.in.slope = slope(-before.data[1]);
    out.out.slope = slope(key.data[0]);
}

Curve::Segment segment_of(std::uint32_t flags) {
    if (flags & key_flag::cubic) return Curve::Segment::cubic;
    if (!(flags & key_flag::constant)) return Curve::Segment::linear;
    return flags & key_flag::constant_next ? Curve::Segment::hold_next : Curve::Segment::hold;
}

} // namespace

std::optional<std::vector<Curve::Key>> read_keys(const Document& document, const Record& record) {
    const StoredKeys stored =
        record["Key"] ? KeyListReader(record["Key"]).read(document.budget) : read_key_arrays(document, record);
    if (!stored) return {};
    const auto weight = [](double stated) { return stated > 1e-4 ? std::min(stated, 1.0) : 1e-4; };
    const auto slope = [&](double stated) { return std::isfinite(stated) ? stated / document.ticks_per_second : 0; };
    std::vector<Curve::Key> keys;
    keys.reserve(stored->size());
    for (std::size_t i = 0; i < stored->size(); ++i) {
        const StoredKey &key = (*stored)[i], &before = (*stored)[i > 0 ? i - 1 : i];
        Curve::Key ours = {key.tick,
                           key.value,
                           segment_of(key.flags),
                           {slope(before.data[1]), weight(before.next_in_weight)},
                           {slope(key.data[0]), weight(key.out_weight)}};
        if (!(key.flags & key_flag::constant) && (key.flags & (key_flag::automatic | key_flag::tcb)))
            derive_slopes(*stored, i, document.ticks_per_second, ours);
        if (!(std::abs(key.tick) < 1e19 && key.tick >= before.tick) ||
            !is_finite(DVec3{key.value, ours.in.slope, ours.out.slope}))
            return {};
        keys.push_back(ours);
    }
    return keys;
}

} // namespace drft::import_detail::fbx
