#include <drft/load/loader.hpp>

#include "format/internal/moving_lights.hpp"
#include "load/load.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace drft {

using load_detail::ImageSlot;
using load_detail::Model;
using load_detail::Presence;

struct Loader::State {
    State(DrawBackend& drawn_by, const LoaderOptions& chosen) : backend(drawn_by), options(chosen) { start(nullptr); }

    void start(ByteSource* source, const std::optional<Fit>& fit = {}) { load.emplace(backend, options, source, fit); }
    Model& model() { return load->model; }

    DrawBackend& backend;
    LoaderOptions options;
    std::optional<load_detail::Load> load;
};

const char* name_of(LoadPhase phase) {
    constexpr const char* names[] = {"idle",     "connecting", "manifest", "outline", "materials",
                                     "geometry", "textures",   "ready",    "absent",  "failed"};
    return names[static_cast<std::size_t>(phase)];
}

Result<Loader> Loader::create(DrawBackend& backend, const LoaderOptions& options) {
    if (options.uploads_per_frame == 0)
        return Error(ErrorCode::invalid_argument, "uploads_per_frame must be at least 1");
    Loader loader;
    loader.state_ = Owned<State>::make(options.allocator, backend, options);
    if (!loader.state_) return out_of_memory("a loader");
    return loader;
}

void Loader::load(ByteSource& source, const std::optional<Fit>& fit) {
    state_->start(&source, fit);
}

bool Loader::update(float seconds) {
    return state_->load->update(seconds);
}

Status Loader::finish() {
    state_->load->finish();
    return progress().error ? *progress().error : Status();
}

void Loader::cancel() {
    state_->load->cancel();
}

void Loader::dispose() {
    state_->start(nullptr);
}

const LoadProgress& Loader::progress() const {
    return state_->load->progress;
}

std::span<const Error> Loader::warnings() const {
    return state_->load->warnings;
}

std::span<const Part> Loader::parts() const {
    return state_->model().parts;
}

bool Loader::has_outline() const {
    return !parts().empty() && parts()[0].kind == PartKind::outline;
}

std::uint32_t Loader::draw() const {
    std::uint32_t count = 0;
    for (const bool blended : {false, true}) {
        state_->model().visit_drawn([&](const Part& part) {
            if (part.blended() != blended) return;
            state_->backend.draw(part);
            ++count;
        });
    }
    return count;
}

void Loader::prepare() const {
    state_->model().visit_drawn([&](const Part& part) { state_->backend.prepare(part); });
}

Aabb Loader::model_bounds() const {
    return state_->model().bounds;
}

std::optional<Placement> Loader::placement() const {
    return state_->model().placement;
}

Aabb Loader::drawn_bounds() const {
    Aabb bounds;
    state_->model().visit_drawn([&](const Part& part) {
        const Aabb box = transform_bounds(part.transform, part.bounds);
        if (is_finite(box.min) && is_finite(box.max)) bounds = merge(bounds, box);
    });
    return bounds;
}

TextureHandle Loader::texture(std::uint32_t ordinal) const {
    if (ordinal >= progress().images_total) return {};
    const auto& [colour, data] = state_->model().images[ordinal].shown;
    return colour ? colour : data;
}

Result<TextureHandle> Loader::texture(std::string_view name) const {
    char known[280] = "";
    std::size_t length = 0;
    for (const bool whole : {true, false}) {
        for (std::uint32_t ordinal = 0; ordinal < progress().images_total; ++ordinal) {
            const ImageSlot& image = state_->model().images[ordinal];
            std::string_view own(image.name.data(), image.name.size());
            if (!image.named) continue;
            if (!whole) own.remove_prefix(own.find_last_of("/\\") + 1);
            if (own == name) return texture(ordinal);
            if (!whole || length >= sizeof known) continue;
            const Quoted quoted(own);
            const bool fits = length + std::strlen(quoted.c_str()) + 8 < sizeof known;
            length += static_cast<std::size_t>(std::snprintf(known + length, sizeof known - length, "%s%s",
                                                             length != 0 ? ", " : "", fits ? quoted.c_str() : "..."));
            if (!fits) length = sizeof known;
        }
    }
    return Error(ErrorCode::not_found, "no picture is named %s; there %s%s", Quoted(name).c_str(),
                 length != 0 ? "are " : "are none", known);
}

void Loader::pose(std::optional<std::uint32_t> clip, float seconds) {
    Model& model = state_->model();
    model.posed_clip = clip;
    model.posed_seconds = seconds;
    model.sample_pose();
    model.list_parts();
}

Status Loader::set_morph_weights(std::span<const float> weights) {
    if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); }))
        return Error(ErrorCode::invalid_argument, "a morph weight is not finite");
    Model& model = state_->model();
    if (!model.morph_weights.resize(weights.size())) return out_of_memory("morph weights");
    std::ranges::copy(weights, model.morph_weights.begin());
    model.list_parts();
    return {};
}

std::uint32_t Loader::reveal_steps() const {
    return state_->options.keep_reveal && state_->model().finished ? state_->model().reveal_steps() : 0;
}

void Loader::replay(std::uint32_t step) {
    if (reveal_steps() == 0) return;
    state_->model().replayed = std::min(step, reveal_steps() - 1);
    state_->model().list_parts();
}

std::span<const Region> Loader::regions() const {
    return state_->model().regions;
}

std::uint32_t Loader::region_pending(std::uint32_t id) const {
    const Model& model = state_->model();
    const auto* slot = model.find_region(id);
    if (slot == nullptr) return 0;
    const Region& region = model.regions[slot->index];
    std::uint32_t pending = 0;
    for (const RegionLevel& level : region.levels)
        for (const std::uint32_t mesh : level.meshes)
            if (!model.meshes[mesh].paged && model.meshes[mesh].presence == Presence::awaited) ++pending;
    for (const auto& batch : std::span(model.batches).subspan(slot->first_batch, region.props.size()))
        if (batch.presence == Presence::awaited) ++pending;
    return pending;
}

std::optional<RegionLevelState> Loader::region_level(std::uint32_t id, std::uint32_t level) const {
    const Model& model = state_->model();
    const auto* slot = model.find_region(id);
    if (slot == nullptr || level >= model.regions[slot->index].levels.size()) return std::nullopt;
    return model.level_state(model.regions[slot->index].levels[level]);
}

void Loader::visit_region(std::uint32_t id, std::uint32_t level, FunctionRef<void(const Part&)> visit) const {
    if (const auto* slot = state_->model().find_region(id)) state_->model().visit_level(*slot, level, visit);
}

void Loader::page_region(std::uint32_t id, std::uint32_t level, bool wanted) {
    if (!region_level(id, level)) return;
    for (const std::uint32_t mesh : regions()[state_->model().find_region(id)->index].levels[level].meshes)
        state_->load->page(mesh, wanted);
}

const Head* Loader::head() const {
    return state_->model().single<Head>();
}

std::span<const Material> Loader::materials() const {
    return state_->model().materials;
}

std::span<const Node> Loader::nodes() const {
    return state_->model().list<Node>();
}

std::span<const Light> Loader::lights() const {
    return state_->model().list<Light>();
}

std::span<const Skin> Loader::skins() const {
    return state_->model().skins;
}

std::span<const Clip> Loader::clips() const {
    return state_->model().clips;
}

MorphTargets Loader::morphs(std::uint32_t mesh) const {
    // Until the table has been seen, a worker may be sizing the slots.
    const bool known = progress().total_bytes != 0 && mesh < state_->model().meshes.size();
    return known ? state_->model().meshes[mesh].morph : MorphTargets{};
}

std::span<const HullPoints> Loader::colliders() const {
    return state_->model().list<HullPoints>();
}

std::span<const Substance> Loader::substances() const {
    return state_->model().list<Substance>();
}

std::span<const DistanceField> Loader::fields() const {
    return state_->model().list<DistanceField>();
}

std::span<const DecodeProgram> Loader::decode_programs() const {
    return state_->model().decode_programs;
}

const NavigationMesh* Loader::navigation() const {
    return state_->model().single<NavigationMesh>();
}

const Entities* Loader::entities() const {
    return state_->model().single<Entities>();
}

const PackedLightVolume* Loader::light_volume() const {
    return state_->model().single<PackedLightVolume>();
}

std::span<const Light> Loader::unbaked_lights() const {
    return light_volume() != nullptr ? format_detail::moving_lights(state_->model().moving_lights, lights()) : lights();
}

std::span<const Bytes> Loader::levels() const {
    return state_->model().levels;
}

} // namespace drft
