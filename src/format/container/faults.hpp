#pragma once

#include <drft/base/function_ref.hpp>
#include <drft/base/limits.hpp>
#include <drft/format/asset.hpp>

#include "base/internal/decode_budget.hpp"
#include "format/internal/attributes.hpp"
#include "format/internal/errors.hpp"

namespace drft::format_detail {

/// Collects faults: what the readers open although it is wrong. The writer refuses most of them; it writes the
/// `tolerated` ones, as DriftEngine does. Each is worded like a shared check's error.
class Faults {
public:
    /// Without `report`, the first fault that the writer refuses becomes the `status`.
    Faults(const Limits& limits, Allocator* allocator, FunctionRef<void(const char*)> report = {})
        : limits_(limits), budget_(limits.max_decoded_bytes), allocator_(allocator), report_(report) {}

    const Limits& limits() const { return limits_; }
    Allocator* allocator() const { return allocator_; }
    bool wants_tolerated() const { return static_cast<bool>(report_); }
    const Status& status() const { return status_; }

    /// Says which value the next faults lie in.
    void enter(FourCc code, const char* key, std::size_t index = no_index) {
        code_ = code;
        key_ = key;
        index_ = index;
    }
    void add(const Error& fault);
    void add(const Status& check) {
        if (!check) add(check.error());
    }
    void add_tolerated(const Status& check) {
        if (wants_tolerated()) add(check);
    }
    /// Whether the limit allows work on that many more decoded bytes. If not, the search fails.
    bool charge(std::uint64_t bytes);
    /// The search itself could not go on.
    void fail(const Error& error) {
        if (status_) status_ = error;
    }

private:
    Limits limits_;
    DecodeBudget budget_;
    Allocator* allocator_;
    FunctionRef<void(const char*)> report_;
    Status status_;
    FourCc code_;
    const char* key_ = "";
    std::size_t index_ = no_index;
};

/// Names the first number that is not finite.
Status check_finite_floats(const char* key, std::span<const float> values);

template <class T>
Status check_finite(const char* key, std::span<const T> values) {
    return check_finite_floats(key, view_as<float>(values));
}
template <class T>
Status check_finite(const char* key, const T& value) {
    return check_finite(key, std::span(&value, 1));
}

/// Searches all but the meshes and outlines, whose arrays the writer searches as it measures them. The asset has
/// passed its checks.
void find_faults_beside_meshes(const Asset& asset, Faults& faults);

// Each of these is beside its chunk's reader and writer.
void find_faults(const Head& head, Faults& faults);
void find_faults(const Material& material, Faults& faults);
void find_faults(const Texture& texture, Faults& faults);
void find_faults(std::span<const Substance> substances, std::size_t material_count, Faults& faults);
void find_faults(const DecodeProgram& program, Faults& faults);
void find_faults(std::span<const Node> nodes, std::size_t mesh_count, Faults& faults);
void find_faults(const Light& light, Faults& faults);
void find_faults(const LightVolume& volume, Faults& faults);
void find_faults(std::span<const DistanceField> fields, std::size_t mesh_count, Faults& faults);
void find_faults(const NavigationMesh& navigation, Faults& faults);
void find_faults(const Region& region, Faults& faults);
void find_faults(const Skin& skin, Faults& faults);
/// `joint_count` is that of the largest skin or hierarchy.
void find_faults(const Clip& clip, std::size_t joint_count, Faults& faults);
void find_faults(const OperatorGraph& graph, Faults& faults);
void find_faults(const Entities& entities, Faults& faults);

Status check_whole_triangles(std::size_t index_count);
Status check_duration(float duration);
Status check_key_times(std::span<const float> times, float duration);
Status check_affine(std::span<const Mat4> matrices);
Status check_finite(const char* key, const Weights& weights);

} // namespace drft::format_detail
