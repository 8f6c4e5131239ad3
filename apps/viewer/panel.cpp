#include "panel.hpp"

#include <imgui.h>

#include <algorithm>
#include <cinttypes>

namespace drft::viewer {
namespace {

constexpr std::uint32_t most_morph_sliders = 16;

double megabytes(std::uint64_t bytes) {
    return static_cast<double>(bytes) / 1e6;
}

void show_progress(Viewer& viewer) {
    const LoadProgress progress = viewer.progress();
    const std::optional<double> baking = viewer.source().baking();
    ImGui::ProgressBar(static_cast<float>(baking.value_or(progress.fraction)), {-1, 0},
                       baking ? "baking" : name_of(progress.phase));
    ImGui::Text("%.2f of %.2f MB", megabytes(progress.received_bytes), megabytes(progress.total_bytes));
    if (const Pager* pager = viewer.pager())
        ImGui::Text("%u/%u regions, %.1f MB held", progress.parts_done, progress.parts_total,
                    megabytes(pager->progress().held_bytes));
    else
        ImGui::Text("%u/%u parts, %u/%u textures", progress.parts_done, progress.parts_total, progress.images_done,
                    progress.images_total);
    if (progress.error) {
        ImGui::PushStyleColor(ImGuiCol_Text, {1, 0.5F, 0.4F, 1});
        ImGui::TextWrapped("%s", progress.error->message());
        ImGui::PopStyleColor();
    }

    Settings& settings = viewer.settings;
    ImGui::SliderFloat("Throttle", &settings.throttle, 0, 100000, settings.throttle > 0 ? "%.0f KB/s" : "off",
                       ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
    if (const int last = static_cast<int>(viewer.loader().reveal_steps()) - 1; last > 0) {
        int step = last - settings.steps_back;
        ImGui::SliderInt("Reveal", &step, 0, last, "%d", ImGuiSliderFlags_AlwaysClamp);
        settings.steps_back = last - step;
    }
    if (ImGui::Button("Reload (R)")) viewer.reload();
    ImGui::SameLine();
    if (ImGui::Button("Frame (F)")) viewer.frame();
}

void show_motion(Viewer& viewer) {
    Settings& settings = viewer.settings;
    const std::span<const Clip> clips = viewer.clips();
    const int clip_count = static_cast<int>(clips.size());
    const std::uint32_t targets = std::min(viewer.morph_target_count(), most_morph_sliders);
    if ((clips.empty() && targets == 0 && !viewer.has_bodies()) ||
        !ImGui::CollapsingHeader("Motion", ImGuiTreeNodeFlags_DefaultOpen))
        return;

    const auto label = [&](int clip) {
        if (clip < 0 || clip >= clip_count) return std::string("as stored");
        return std::to_string(clip + 1) + " " + Quoted(clips[static_cast<std::size_t>(clip)].name).c_str();
    };
    if (!clips.empty() && ImGui::BeginCombo("Clip (N)", label(settings.clip).c_str())) {
        for (int clip = -1; clip < clip_count; ++clip) {
            // The name is shown as text, since a label would give its "##" a meaning.
            ImGui::PushID(clip);
            if (ImGui::Selectable("##clip", clip == settings.clip)) settings.clip = clip;
            ImGui::SameLine();
            ImGui::TextUnformatted(label(clip).c_str());
            ImGui::PopID();
        }
        ImGui::EndCombo();
    }
    if (settings.clip >= 0 && settings.clip < clip_count) {
        const float duration = clips[static_cast<std::size_t>(settings.clip)].duration;
        ImGui::SliderFloat("Time", &settings.clip_seconds, 0, duration > 0 ? std::min(duration, 1e6F) : 0, "%.2f s");
    }
    if (viewer.has_bodies() || (settings.clip >= 0 && settings.clip < clip_count))
        ImGui::Checkbox("Play (Space)", &settings.playing);
    for (std::uint32_t target = 0; target < targets; ++target) {
        float weight = target < settings.morph_weights.size() ? settings.morph_weights[target] : 0;
        const std::string name = "Morph " + std::to_string(target + 1);
        if (!ImGui::SliderFloat(name.c_str(), &weight, 0, 1, "%.2f", ImGuiSliderFlags_AlwaysClamp)) continue;
        settings.morph_weights.resize(targets);
        settings.morph_weights[target] = weight;
    }
}

void show_view(Viewer& viewer) {
    if (!ImGui::CollapsingHeader("View", ImGuiTreeNodeFlags_DefaultOpen)) return;
    if (ImGui::RadioButton("Orbit (1)", viewer.camera_mode() == CameraMode::orbit))
        viewer.move_camera().mode = CameraMode::orbit;
    ImGui::SameLine();
    if (ImGui::RadioButton("Fly (2)", viewer.camera_mode() == CameraMode::fly))
        viewer.move_camera().mode = CameraMode::fly;
    if (ImGui::RadioButton("Walk (3)", viewer.camera_mode() == CameraMode::walk))
        viewer.move_camera().mode = CameraMode::walk;
    if (viewer.walk_mode() != nullptr)
        ImGui::TextUnformatted(
            "Space jumps. T throws.\n4 car, 5 ragdoll, 6 flag, 7 pool.\nE gets into a car, and out.");
    if (!viewer.loader().skins().empty() && ImGui::Button("Ragdoll (K)")) viewer.toggle_collapse();
    if (viewer.collapse_error()) ImGui::TextWrapped("No ragdoll: %s", viewer.collapse_error()->message());
    if (viewer.walk_error()) ImGui::TextWrapped("Cannot walk: %s", viewer.walk_error()->message());
    if (viewer.world_error() && viewer.pager() == nullptr)
        ImGui::TextWrapped("No physics: %s", viewer.world_error()->message());
    Settings& settings = viewer.settings;
    if (viewer.pager() != nullptr)
        ImGui::Checkbox("Regions (G)", &settings.residency);
    else
        ImGui::Checkbox("Outline (O)", &settings.outline);
    ImGui::Checkbox("Navigation mesh (M)", &settings.navigation);
    ImGui::Checkbox("Colliders (C)", &settings.colliders);
    ImGui::Checkbox("Physics (B)", &settings.physics);
    ImGui::Checkbox("Wireframe (X)", &settings.wireframe);
    ImGui::TextDisabled(
        "Drag to turn, right-drag to pan,\nscroll to zoom, WASDQE to move.\nP saves a screenshot. H hides this.");
}

void show_image_settings(Settings& settings) {
    if (!ImGui::CollapsingHeader("Image")) return;
    ImGui::SliderFloat("Exposure", &settings.exposure, 0.125F, 8, "%.2f",
                       ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
    ImGui::Checkbox("Shadows", &settings.shadows);
    ImGui::Checkbox("Ambient occlusion", &settings.ambient_occlusion);
    ImGui::Checkbox("Smooth edges", &settings.smooth_edges);
    ImGui::Checkbox("The file's lights", &settings.lights);
}

void show_statistics(const Viewer& viewer) {
    if (!ImGui::CollapsingHeader("Statistics", ImGuiTreeNodeFlags_DefaultOpen)) return;
    const FrameStatistics& statistics = viewer.statistics();
    const Aabb bounds = viewer.bounds();
    const DVec3 size = is_empty(bounds) ? DVec3{} : to_double(extent(bounds));
    ImGui::Text("%.3g x %.3g x %.3g", size.x, size.y, size.z);
    ImGui::Text("%u draws, %" PRIu64 " triangles", statistics.draws, statistics.triangles);
    if (statistics.splats != 0) ImGui::Text("%" PRIu64 " splats", statistics.splats);
    ImGui::Text("%.1f MB meshes, %.1f MB textures", megabytes(statistics.buffer_bytes),
                megabytes(statistics.texture_bytes));
    if (viewer.busy())
        ImGui::Text("%.0f ms a frame", static_cast<double>(ImGui::GetIO().DeltaTime) * 1000);
    else
        ImGui::TextUnformatted("At rest");
}

void show_physics(const PhysicsWorld& world) {
    if (!ImGui::CollapsingHeader("Physics", ImGuiTreeNodeFlags_DefaultOpen)) return;
    const PhysicsCounts counts = world.counts();
    const StepStatistics step = world.statistics();
    ImGui::Text("%u bodies, %u awake, %u joints", counts.bodies, counts.awake_bodies, counts.joints);
    ImGui::Text("%u pairs, %u contacts", step.pairs, step.contacts);
    ImGui::Text("%u islands, %u substeps at most", step.islands, step.most_substeps);
    for (const auto& [stage, seconds] : {std::pair("broad phase", step.broad_phase),
                                         {"narrow phase", step.narrow_phase},
                                         {"solver", step.solver},
                                         {"backstop", step.backstop},
                                         {"commit", step.commit}})
        ImGui::Text("%6.3f ms %s", 1000 * seconds, stage);
}

void show_notes(const Viewer& viewer) {
    const std::size_t count = viewer.source().notes().size() + viewer.warnings().size();
    if (count == 0 || !ImGui::CollapsingHeader(("Notes (" + std::to_string(count) + ")###notes").c_str())) return;
    for (const std::string& note : viewer.source().notes()) ImGui::TextWrapped("%s", note.c_str());
    for (const Error& warning : viewer.warnings()) ImGui::TextWrapped("%s", warning.message());
}

} // namespace

void show_panel(Viewer& viewer) {
    constexpr float width = 260, margin = 8;
    ImGui::SetNextWindowPos({margin, margin});
    ImGui::SetNextWindowSizeConstraints({width, 0}, {width, std::max(ImGui::GetIO().DisplaySize.y - 2 * margin, 0.0F)});
    ImGui::SetNextWindowBgAlpha(0.8F);
    if (ImGui::Begin("drft", nullptr,
                     ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoMove)) {
        ImGui::PushItemWidth(width * 0.62F);
        show_progress(viewer);
        show_motion(viewer);
        if (viewer.settings.physics && viewer.physics() != nullptr) show_physics(*viewer.physics());
        show_view(viewer);
        show_image_settings(viewer.settings);
        show_statistics(viewer);
        show_notes(viewer);
        ImGui::PopItemWidth();
    }
    ImGui::End();
}

} // namespace drft::viewer
