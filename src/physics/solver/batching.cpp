// Packs the islands of a round into groups, and each group's constraints by color into batches of eight.

#include "physics/solver/solver.hpp"

#include <algorithm>

namespace drft::physics_detail {

namespace {

/// Against a body's 1, as their memory is. A small group then takes about half a megabyte.
constexpr std::uint64_t constraint_weight = 4, group_weight = 4096;
/// The fewest batches in a color that threads share.
constexpr std::uint32_t shared_color = 8;

} // namespace

bool Solver::form_groups() {
    groups_.clear();
    std::uint32_t open[2][RefinementLevels::count];
    for (auto& by_level : open) std::ranges::fill(by_level, none);
    for (Island& island : islands_) {
        if (island.group == none) continue;
        const std::uint64_t weight = island.body_count + constraint_weight * island.constraint_count;
        const bool large = weight > group_weight;
        std::uint32_t& group = open[large ? 1 : 0][island.level];
        if (group == none || (!large && groups_[group].weight >= group_weight)) {
            group = count_of(groups_);
            if (!groups_.resize(group + std::size_t{1})) return false;
            groups_.back().level = island.level;
            groups_.back().large = large;
        }
        groups_[group].weight += weight;
        groups_[group].has_locks |= island.has_locks;
        island.group = group;
        island.round = static_cast<std::uint8_t>(round_count_);
    }
    return true;
}

/// Lists the items whose islands are in this round, keeping their order within each group.
template <class IslandOf>
bool Solver::sort_by_group(std::uint32_t count, IslandOf island_of, Array<std::uint32_t>& order,
                           IndexRange Group::*place) {
    const auto each = [&](auto visit) {
        for (std::uint32_t item = 0; item < count; ++item)
            if (const std::uint32_t island = island_of(item); island != none && islands_[island].group != none)
                visit(item, (groups_[islands_[island].group].*place).end);
    };
    each([](std::uint32_t, std::uint32_t& end) { ++end; });
    std::uint32_t begin = 0;
    for (Group& group : groups_) begin += std::exchange(group.*place, {begin, begin}).end;
    if (!renew(order, begin)) return false;
    each([&](std::uint32_t item, std::uint32_t& end) { order[end++] = item; });
    return true;
}

bool Solver::add_color(Array<Run>& runs, IndexRange& listed, Run color) {
    color.shared = color.shared && color.end - color.begin >= shared_color;
    if (!color.shared && listed.size() != 0 && !runs.back().shared) {
        runs.back().end = color.end;
        return true;
    }
    if (color.begin == color.end) return true;
    ++listed.end;
    return runs.push_back(color);
}

bool Solver::arrange_contacts(Group& group) {
    const std::span<const std::uint32_t> items = group.contacts.of(contact_order_);
    buckets_.clear();
    for (const std::uint32_t item : items) {
        const std::uint32_t bucket = contacts_[item].bucket;
        if (bucket >= buckets_.size() && !buckets_.resize((bucket | 3) + std::size_t{1})) return false;
        ++buckets_[bucket];
    }

    std::uint32_t batch_count = 0;
    group.contact_runs = {count_of(contact_runs_), count_of(contact_runs_)};
    for (std::size_t first = 0; first < buckets_.size(); first += 4) {
        std::uint32_t place = batch_count * batch_width;
        for (std::uint32_t& bucket : std::span(buckets_).subspan(first, 4)) place += std::exchange(bucket, place);
        const std::uint32_t end = (place + batch_width - 1) / batch_width;
        if (!add_color(contact_runs_, group.contact_runs, {std::exchange(batch_count, end), end, group.large}))
            return false;
    }

    group.contact_batches = {count_of(contact_batches_), count_of(contact_batches_) + batch_count};
    if (!contact_batches_.resize(group.contact_batches.end)) return false;
    for (const std::uint32_t number : items) {
        const ContactItem& item = contacts_[number];
        const std::uint32_t place = buckets_[item.bucket]++, lane = place % batch_width;
        ContactBatch& batch = contact_batches_[group.contact_batches.begin + place / batch_width];
        batch.contacts[lane] = item.contact;
        batch.a[lane] = item.a;
        batch.b[lane] = item.b;
        batch.traits[lane] = item.traits;
        const Island& island = islands_[places_[std::max(item.a, item.b)].island];
        batch.island_masses[lane] = island.mass;
        batch.island_weights[lane] = island.weight;
        // A loose body can be wedged too, but must come out of an ordinary overlap quickly.
        if (!joints_.empty() && places_[item.a].articulation != 0 && places_[item.b].articulation != 0)
            batch.max_forces[lane] = max_force_between(item.a, item.b);
    }
    return true;
}

/// A counting sort, which keeps the order of equals. Joints are many, and their kinds few.
template <class KeyOf>
bool Solver::sort_by_kind(std::span<std::uint32_t> items, KeyOf key_of) {
    kinds_.clear();
    const auto find = [&](std::uint32_t item) {
        return std::ranges::lower_bound(kinds_, key_of(item), {}, &Kind::key);
    };
    for (const std::uint32_t item : items) {
        Kind* kind = find(item);
        if (kind == kinds_.end() || kind->key != key_of(item)) {
            const std::ptrdiff_t place = kind - kinds_.begin();
            if (!kinds_.push_back({key_of(item), 0})) return false;
            kind = kinds_.begin() + place;
            std::rotate(kind, kinds_.end() - 1, kinds_.end());
        }
        ++kind->place;
    }
    std::uint32_t place = 0;
    for (Kind& kind : kinds_) place += std::exchange(kind.place, place);
    if (!renew(buckets_, items.size())) return false;
    for (const std::uint32_t item : items) buckets_[find(item)->place++] = item;
    std::ranges::copy(buckets_, items.begin());
    return true;
}

bool Solver::arrange_joints(Group& group) {
    const std::span<std::uint32_t> items = group.joints.of(joint_order_);
    const auto key_of = [&](std::uint32_t item) { return joint_keys_[item]; };
    if (!sort_by_kind(items, key_of)) return false;
    group.joint_batches = {count_of(joint_batches_), count_of(joint_batches_)};
    group.joint_runs = {count_of(joint_runs_), count_of(joint_runs_)};
    group.joint_storage_size = 0;
    std::uint32_t color_begin = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
        JointConstraint* joint = &joints_[items[i]];
        if (i == 0 || key_of(items[i]) != key_of(items[i - 1]) || joint_batches_.back().count == batch_width) {
            if (!joint_batches_.push_back(JointBatch::starting_with(joint))) return false;
            ++group.joint_batches.end;
            joint_batches_.back().storage = group.joint_storage_size;
            group.joint_storage_size += JointStorage::count_for(joint->layout);
        }
        joint_batches_.back().add(joint);
        if (i + 1 < items.size() && key_of(items[i + 1]) >> 32 == key_of(items[i]) >> 32) continue;
        const std::uint32_t end = group.joint_batches.size();
        if (!add_color(joint_runs_, group.joint_runs, {std::exchange(color_begin, end), end, group.large}))
            return false;
    }
    return true;
}

bool Solver::arrange(unsigned thread_count) {
    const auto island_of_joint = [&](std::uint32_t joint) {
        const Articulation& articulation = articulations_[places_[movable_body(joints_[joint])].articulation];
        return articulation.system == none ? articulation.island : none;
    };
    const auto island_of_system = [&](std::uint32_t i) {
        return articulations_[i].system != none ? articulations_[i].island : none;
    };
    const auto island_of_body = [&](std::uint32_t body) { return body != 0 ? places_[body].island : none; };
    const auto island_of_contact = [&](std::uint32_t contact) {
        return places_[std::max(contacts_[contact].a, contacts_[contact].b)].island;
    };
    if (!form_groups() || !sort_by_group(count_of(places_), island_of_body, body_order_, &Group::bodies) ||
        !sort_by_group(count_of(contacts_), island_of_contact, contact_order_, &Group::contacts) ||
        !sort_by_group(count_of(joints_), island_of_joint, joint_order_, &Group::joints) ||
        !sort_by_group(count_of(articulations_), island_of_system, system_order_, &Group::systems))
        return false;

    joint_batches_.clear();
    contact_runs_.clear();
    joint_runs_.clear();
    small_contact_batches_ = small_joint_storage_ = 0;
    std::size_t large_contact_batches = 0, large_joint_storage = 0, useful_threads = 0;
    for (Group& group : groups_) {
        if (!arrange_contacts(group) || !arrange_joints(group)) return false;
        const std::size_t contacts = group.contact_batches.size(), joints = group.joint_batches.size();
        if (group.large) {
            group.contact_storage = std::exchange(large_contact_batches, large_contact_batches + contacts);
            group.joint_storage = std::exchange(large_joint_storage, large_joint_storage + group.joint_storage_size);
            useful_threads += (contacts + joints) / 32 + group.bodies.size() / 1024 + group.systems.size();
        } else {
            small_contact_batches_ = std::max(small_contact_batches_, contacts);
            small_joint_storage_ = std::max(small_joint_storage_, group.joint_storage_size);
            ++useful_threads;
        }
    }
    threads_ = std::clamp<std::size_t>(useful_threads, 1, thread_count);
    return contact_results_.resize_for_overwrite(contact_batches_.size()) &&
           renew(contact_storage_, large_contact_batches + threads_ * small_contact_batches_) &&
           renew(joint_storage_, large_joint_storage + threads_ * small_joint_storage_);
}

} // namespace drft::physics_detail
