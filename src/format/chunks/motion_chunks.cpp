// SKIN and ANIM.

#include "base/internal/try.hpp"
#include "format/container/faults.hpp"
#include "format/container/text.hpp"
#include "format/internal/codecs.hpp"

#include <algorithm>

namespace drft {
namespace format_detail {
namespace {

std::uint64_t floats_a_key(TrackProperty property) {
    return property == TrackProperty::rotation ? 4 : 3;
}

Status check_track(const Track& track) {
    if (track.property > TrackProperty::scale)
        return malformed("property: there is no property %u", static_cast<unsigned>(track.property));
    return check_length("values", track.values.size(), track.times.size() * floats_a_key(track.property));
}

} // namespace

Status check_duration(float duration) {
    DRFT_TRY(check_finite("duration", duration));
    return duration < 0 ? malformed("duration: %g is negative", double{duration}) : Status();
}

Status check_key_times(std::span<const float> times, float duration) {
    DRFT_TRY(check_finite("times", times));
    if (!std::ranges::is_sorted(times)) return malformed("times: they do not ascend");
    if (!times.empty() && times.back() > duration)
        return malformed("times: the last, %g, is past the clip's duration", double{times.back()});
    return {};
}

Result<Skin> read_skin(Input in) {
    const std::uint32_t count = in.read();
    in.read();
    in.section("joints");
    const auto joints = in.list<SkinJoint>(count, 68);
    for (SkinJoint& joint : joints) in.read(joint.parent);
    const Skin skin = {joints, in.array<Mat4>(count)};
    in.section("names");
    for (SkinJoint& joint : joints) joint.name = in.string();
    DRFT_TRY(in.status());
    DRFT_TRY(check(skin));
    return skin;
}

Status check(const Skin& skin) {
    DRFT_TRY(check_length("inverseBind", 16 * skin.inverse_bind.size(), 16 * skin.joints.size()));
    for (std::size_t i = 0; i < skin.joints.size(); ++i)
        if (skin.joints[i].parent >= static_cast<std::int64_t>(i))
            return malformed("joints[%zu].parent: joint %d does not come earlier", i, skin.joints[i].parent);
    return {};
}

void write(Output& out, const Skin& skin) {
    out.put_counts(skin.joints.size(), 0);
    for (const SkinJoint& joint : skin.joints) out.put(joint.parent);
    out.put_arrays(skin.inverse_bind);
    for (const SkinJoint& joint : skin.joints) out.put_string(joint.name);
}

void find_faults(const Skin& skin, Faults& faults) {
    for (std::size_t i = 0; i < skin.joints.size(); ++i)
        if (skin.joints[i].parent < -1)
            faults.add_tolerated(malformed("joints[%zu].parent: %d is below -1", i, skin.joints[i].parent));
    faults.add_tolerated(check_finite("inverseBind", skin.inverse_bind));
}

Result<Clip> read_clip(Input in) {
    Clip clip;
    const std::uint32_t count = in.read();
    in.read(clip.duration);
    const std::uint32_t name_bytes = in.read();
    in.read();
    const std::size_t name_start = in.position();
    in.section("name");
    clip.name = in.string();
    DRFT_TRY(in.status());
    const std::size_t name_used = in.position() - name_start;
    if (name_bytes % 4 != 0 || name_bytes < name_used)
        return malformed("the name's size, %u, is not a multiple of 4 that holds its %zu bytes", name_bytes, name_used);
    in.bytes(name_bytes - name_used);

    in.section("track headers");
    const auto tracks = in.list<Track>(count, 12);
    Input headers(in.bytes(12 * tracks.size()));
    in.section("keys");
    for (Track& track : tracks) {
        headers.read(track.joint);
        headers.read(track.property);
        const std::uint32_t keys = headers.read();
        in.array(track.times, keys);
        in.array(track.values, keys * floats_a_key(track.property));
    }
    clip.tracks = tracks;
    DRFT_TRY(in.status());
    DRFT_TRY(check(clip));
    return clip;
}

Status check(const Clip& clip) {
    for (std::size_t i = 0; i < clip.tracks.size(); ++i) DRFT_TRY(under(check_track(clip.tracks[i]), "tracks", i));
    return {};
}

void write(Output& out, const Clip& clip) {
    out.put_counts(clip.tracks.size());
    out.put(clip.duration);
    out.put_counts(align_up(4 + repaired_size(clip.name)), 0);
    out.put_string(clip.name);
    for (const Track& track : clip.tracks) out.put_counts(track.joint, track.property, track.times.size());
    for (const Track& track : clip.tracks) out.put_arrays(track.times, track.values);
}

void find_faults(const Clip& clip, std::size_t joint_count, Faults& faults) {
    faults.add_tolerated(check_duration(clip.duration));
    for (std::size_t i = 0; i < clip.tracks.size(); ++i) {
        const Track& track = clip.tracks[i];
        // A file of clips alone drives a skeleton that lies elsewhere.
        if (joint_count != 0 && track.joint >= joint_count)
            faults.add_tolerated(malformed("tracks[%zu].joint: no skin or hierarchy has a joint %u", i, track.joint));
        faults.add_tolerated(under(check_key_times(track.times, clip.duration), "tracks", i));
        faults.add_tolerated(under(check_finite("values", track.values), "tracks", i));
    }
}

} // namespace format_detail

Status check_joints(const Mesh& mesh, const Skin& skin) {
    const auto count = static_cast<double>(skin.joints.size());
    for (const Attribute attribute : {Attribute::joints, Attribute::joints2}) {
        const auto joints = mesh.floats(attribute);
        for (std::size_t i = 0; i < joints.size(); ++i) {
            const double joint = joints[i];
            if (joint >= 0 && joint < count && static_cast<double>(static_cast<std::int64_t>(joint)) == joint) continue;
            return format_detail::malformed("%s[%zu]: %g is not one of the skin's %zu joints", name_of(attribute), i,
                                            joint, skin.joints.size());
        }
    }
    return {};
}

} // namespace drft
