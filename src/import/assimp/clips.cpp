#include "import/assimp/convert.hpp"
#include "import/scene/motion.hpp"

#include <algorithm>

namespace drft::import_detail::helper {
namespace {

DVec3 lerp_keys(const aiVector3D& a, const aiVector3D& b, double t) {
    return to_double(to_vector(a)) * (1 - t) + to_double(to_vector(b)) * t;
}

/// Not at a steady speed, but it is used only at another track's keys.
DQuat lerp_keys(const aiQuaternion& a, const aiQuaternion& b, double t) {
    const double from = 1 - t, to = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0 ? -t : t;
    return normalize(DQuat{a.x * from + b.x * to, a.y * from + b.y * to, a.z * from + b.z * to, a.w * from + b.w * to});
}

template <class Key, class Value>
Value sample(const Key* first, unsigned count, double time, Value absent) {
    if (count == 0) return absent;
    const Key* after = std::partition_point(first, first + count - 1, [&](const Key& key) { return key.mTime < time; });
    const Key* before = after == first ? after : after - 1;
    const double length = after->mTime - before->mTime;
    return lerp_keys(before->mValue, after->mValue,
                     length > 0 ? std::clamp((time - before->mTime) / length, 0.0, 1.0) : 1);
}

DMat4 transform_at(const aiNode& node, const aiNodeAnim& track, double time) {
    SceneNode rest;
    set_local_transform(rest, to_matrix(node.mTransformation));
    return compose(sample(track.mPositionKeys, track.mNumPositionKeys, time, rest.translation),
                   sample(track.mRotationKeys, track.mNumRotationKeys, time, rest.rotation),
                   sample(track.mScalingKeys, track.mNumScalingKeys, time, rest.scale));
}

/// Ticks to seconds from the clip's first key.
class Clock {
public:
    explicit Clock(const aiAnimation& clip) : rate_(clip.mTicksPerSecond > 0 ? clip.mTicksPerSecond : 25) {
        for (const aiNodeAnim* track : std::span(clip.mChannels, clip.mNumChannels))
            for (const double tick : ticks_of(*track)) start_ = std::min(start_.value_or(tick), tick);
        for (const aiMeshMorphAnim* track : std::span(clip.mMorphMeshChannels, clip.mNumMorphMeshChannels))
            for (const aiMeshMorphKey& key : std::span(track->mKeys, track->mNumKeys))
                start_ = std::min(start_.value_or(key.mTime), key.mTime);
    }

    double seconds(double tick) const { return (tick - start_.value_or(0)) / rate_; }

    static std::vector<double> ticks_of(const aiNodeAnim& track) {
        std::vector<double> ticks;
        for (const aiVectorKey& key : std::span(track.mPositionKeys, track.mNumPositionKeys))
            ticks.push_back(key.mTime);
        for (const aiQuatKey& key : std::span(track.mRotationKeys, track.mNumRotationKeys)) ticks.push_back(key.mTime);
        for (const aiVectorKey& key : std::span(track.mScalingKeys, track.mNumScalingKeys)) ticks.push_back(key.mTime);
        return ticks;
    }

private:
    double rate_;
    std::optional<double> start_;
};

void add_node_tracks(const aiAnimation& source, const Clock& clock, const NodeIndex& nodes, SceneClip& clip) {
    std::map<std::string, const aiNodeAnim*> tracks;
    for (const aiNodeAnim* track : std::span(source.mChannels, source.mNumChannels))
        tracks.emplace(track->mNodeName.C_Str(), track);
    for (std::uint32_t node = 0; node < nodes.sources.size(); ++node) {
        const auto found = tracks.find(nodes.sources[node]->mName.C_Str());
        if (found == tracks.end()) continue;
        std::vector<double> times = Clock::ticks_of(*found->second);
        if (times.empty()) continue;
        std::ranges::sort(times);
        times.erase(std::unique(times.begin(), times.end()), times.end());
        std::vector<DMat4> transforms(times.size());
        for (std::size_t key = 0; key < times.size(); ++key) {
            transforms[key] = transform_at(*nodes.sources[node], *found->second, times[key]);
            times[key] = clock.seconds(times[key]);
        }
        add_matrix_tracks(clip, node, times, transforms);
    }
}

} // namespace

void convert_clips(const aiScene& source, const NodeIndex& nodes, Scene& scene) {
    for (const aiAnimation* animation : std::span(source.mAnimations, source.mNumAnimations)) {
        SceneClip clip = {.name = animation->mName.C_Str()};
        const Clock clock(*animation);
        add_node_tracks(*animation, clock, nodes, clip);
        if (!clip.tracks.empty()) scene.clips.push_back(std::move(clip));
    }
}

} // namespace drft::import_detail::helper
