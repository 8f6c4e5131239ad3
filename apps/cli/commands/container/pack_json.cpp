#include "base/internal/decode_budget.hpp"
#include "base/internal/half.hpp"
#include "base/internal/try.hpp"
#include "base/internal/utf8.hpp"
#include "commands/container/json_form.hpp"
#include "commands/container/lossless.hpp"
#include "format/internal/arena.hpp"
#include "format/internal/attributes.hpp"
#include "format/internal/json.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

namespace drft::cli {
namespace {

using format_detail::Json;
using format_detail::JsonKind;

/// The form does not keep the sign or payload of a NaN.
bool same_numbers(float a, float b) {
    return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b) || (std::isnan(a) && std::isnan(b));
}

bool same_arrays(const Mesh& a, const Mesh& b) {
    for (const Attribute attribute : format_detail::Attributes())
        if (!std::ranges::equal(a.floats(attribute), b.floats(attribute), same_numbers)) return false;
    return std::ranges::equal(a.indices, b.indices);
}

/// Fills a `Source` from parsed JSON, whose text must outlive it. The first refusal is kept.
class Packer {
public:
    static constexpr bool packing = true;

    explicit Packer(const Limits& limits) : budget_(limits.max_decoded_bytes) {}

    Status read(Json json, Source& source) {
        within_object(json, [&] {
            look_up("version");
            look_up("skipped");
            describe(*this, source);
        });
        return status_;
    }

    template <class T>
    void field(const char* key, T& value) {
        constexpr bool may_be_missing =
            requires { value.has_value(); } || requires { value.subspan(0); } || std::is_same_v<T, std::string_view>;
        if (!defaulted(key, value) && !may_be_missing && missing_ == nullptr) missing_ = key;
    }
    bool defaulted(const char* key, auto& value) {
        const Json given = look_up(key);
        if (!given) return false;
        path_.push_back({key, 0});
        get(given, value);
        path_.pop_back();
        return true;
    }
    void even_if_empty(const char* key, auto& value) { defaulted(key, value); }
    void dump_only(const char* key, auto&) { look_up(key); }
    void require(bool holds, const char* key, const std::string& complaint) {
        path_.push_back({key, 0});
        if (!holds && missing_ == nullptr) refuse(complaint);
        path_.pop_back();
    }

    void mesh_arrays(Mesh& mesh, bool expansion = false) {
        for (const Attribute attribute : format_detail::Attributes()) {
            const char* const key = name_of(attribute);
            std::span<const float> values;
            const bool given = expansion ? (look_up(key), false) : defaulted(key, values);
            if (expansion || (!given && bit_of(attribute) != 0)) continue;
            const bool positions = attribute == Attribute::positions;
            const std::size_t needed = positions ? values.size() / 3 * 3 : mesh.positions.size() * width_of(attribute);
            if (values.size() != needed) {
                late_refusal(key, positions ? "the length must be a multiple of 3"
                                            : "the length is " + std::to_string(values.size()) + " and must be " +
                                                  std::to_string(needed));
                continue;
            }
            mesh.set_floats(attribute, values);
            mesh.attributes_when_empty |= bit_of(attribute);
        }
        if (expansion)
            look_up("indices");
        else
            field("indices", mesh.indices);
    }

    /// The stored codes are kept unless the arrays beside them were edited.
    void quantised_mesh(AssetMesh& mesh) {
        Bytes payload;
        if (!defaulted("quantised", payload) || !status_) return;
        const Result<QuantisedMesh> stored = QuantisedMesh::open(payload);
        const Status allowed = stored ? budget_.charge(stored->size().decoded_bytes()) : stored.error();
        const Result<OwnedMesh> decoded = allowed ? stored->decode() : allowed.error();
        if (!decoded) return require_now("quantised", decoded.error().message());
        if (!object_["positions"] || same_arrays(decoded->mesh, mesh.arrays)) mesh.quantised = *stored;
    }

private:
    struct Step {
        const char* key; ///< Null for an element.
        std::size_t index;
    };

    void refuse(const std::string& complaint) {
        if (!status_) return;
        std::string path;
        for (const Step& step : path_) {
            if (step.key == nullptr)
                path.append("[").append(std::to_string(step.index)).append("]");
            else
                path.append(path.empty() ? "" : ".").append(step.key);
        }
        status_ = Error(ErrorCode::malformed, "%s: %s", path.empty() ? "the source" : path.c_str(), complaint.c_str());
    }

    /// Waits until the object's keys have been checked, since a misspelt one is the likelier cause.
    void late_refusal(const char* key, std::string complaint) {
        if (missing_ != nullptr) return;
        missing_ = key;
        missing_complaint_ = std::move(complaint);
    }

    Json look_up(const char* key) {
        keys_.emplace_back(key);
        return status_ ? object_[key] : Json();
    }

    void within_object(Json object, FunctionRef<void()> read_fields) {
        if (!object.is(JsonKind::object)) return refuse("it must be an object");
        const Json outer = std::exchange(object_, object);
        const char* const outer_missing = std::exchange(missing_, nullptr);
        std::string outer_complaint = std::exchange(missing_complaint_, {});
        const auto first_key = static_cast<std::ptrdiff_t>(keys_.size());
        read_fields();
        for (std::size_t i = 0; status_ && i < object.size(); ++i) {
            const std::string_view key = object.member(i).key;
            if (std::find(keys_.begin() + first_key, keys_.end(), key) != keys_.end()) continue;
            const std::string quoted = Quoted(key).c_str();
            require_now(quoted.substr(1, quoted.size() - 2).c_str(), "there is no such key");
        }
        if (missing_ != nullptr)
            require_now(missing_, missing_complaint_.empty() ? "it is missing" : missing_complaint_);
        keys_.erase(keys_.begin() + first_key, keys_.end());
        object_ = outer;
        missing_ = outer_missing;
        missing_complaint_ = std::move(outer_complaint);
    }
    void require_now(const char* key, const std::string& complaint) {
        path_.push_back({key, 0});
        refuse(complaint);
        path_.pop_back();
    }

    template <class T>
    std::span<T> allocate(std::size_t count) {
        std::span<T> values;
        if (!arena_.take(values, count) && status_) status_ = out_of_memory("the source's arrays");
        return values;
    }

    template <class T>
    std::span<T> get_elements(Json array) {
        if (!array.is(JsonKind::array)) return refuse("it must be an array"), std::span<T>();
        const std::span<T> values = allocate<T>(array.size());
        path_.push_back({nullptr, 0});
        for (const Json element : array) {
            if (!status_) break;
            get(element, values[path_.back().index]);
            ++path_.back().index;
        }
        path_.pop_back();
        return values;
    }

    void get(Json json, double& number) {
        using Double = std::numeric_limits<double>;
        const std::string_view word = json.string();
        number = word == "NaN"         ? Double::quiet_NaN()
                 : word == "Infinity"  ? Double::infinity()
                 : word == "-Infinity" ? -Double::infinity()
                                       : json.number();
        if (!json.is(JsonKind::number) && number == 0)
            refuse(R"(it must be a number, "NaN", "Infinity" or "-Infinity")");
    }
    void get(Json json, float& number) {
        double exact = 0;
        get(json, exact);
        number = static_cast<float>(exact);
    }
    void get(Json json, bool& value) {
        if (!json.is(JsonKind::boolean)) refuse("it must be true or false");
        value = json.boolean();
    }
    void get(Json json, std::string_view& text) {
        if (!json.is(JsonKind::string)) refuse("it must be a string");
        const std::span<char> copy = allocate<char>(json.string().size());
        json.string().copy(copy.data(), copy.size());
        format_detail::replace_surrogates(copy);
        text = {copy.data(), copy.size()};
    }
    void get(Json json, FourCc& code) {
        std::string_view rest = json.string();
        std::size_t count = 0;
        for (; count < 4 && !rest.empty(); ++count) {
            const Utf8Step step = decode_utf8(rest);
            if (step.code_point > 0xFF) break;
            code.letters[count] = static_cast<char>(step.code_point);
            rest.remove_prefix(step.length);
        }
        if (count != 4 || !rest.empty()) refuse("it must be four characters, one for each byte");
    }
    void get(Json json, TileHash& hash) {
        const std::string_view digits = json.string();
        if (digits.size() != 16 || digits.find_first_not_of("0123456789abcdef") != digits.npos)
            return refuse("it must be 16 lower-case hex digits");
        std::from_chars(digits.data(), digits.data() + 8, hash.high, 16);
        std::from_chars(digits.data() + 8, digits.data() + 16, hash.low, 16);
    }
    void get(Json json, Bytes& bytes) {
        std::string_view digits = json.string();
        bool valid = json.is(JsonKind::string) && digits.size() % 4 == 0;
        for (int i = 0; i < 2 && digits.ends_with('='); ++i) digits.remove_suffix(1);
        const std::span<std::byte> decoded = allocate<std::byte>(digits.size() * 3 / 4);
        std::size_t bits = 0, written = 0;
        for (std::size_t i = 0; valid && status_ && i < digits.size(); ++i) {
            const std::size_t value = base64_digits.find(digits[i]);
            valid = value != digits.npos;
            bits = bits << 6 | value;
            if (i % 4 != 0) decoded[written++] = static_cast<std::byte>(bits >> (6 - 2 * (i % 4)));
        }
        if (!valid) refuse("it must be padded base64");
        bytes = decoded;
    }
    void get(Json json, Embedded& embedded) {
        if (json.source().empty()) refuse("it must be an array or an object");
        embedded.text = json.source();
    }
    void get(Json json, WeightValues& values) {
        if (values.weights.precision != Precision::half) return get(json, values.weights.singles);
        const auto exact = get_elements<double>(json);
        const auto halves = allocate<std::uint16_t>(exact.size());
        for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = to_half(exact[i]);
        values.weights.halves = halves;
    }
    void get(Json json, HullPoints& hull) { get(json, hull.points); }

    template <class T>
    void get(Json json, std::optional<T>& value) {
        get(json, value.emplace(T()));
    }
    template <class T>
    void get(Json json, std::span<const T>& values) {
        if constexpr (Numbers<T>) {
            const auto numbers = get_elements<NumberOf<T>>(json);
            constexpr std::size_t width = sizeof(T) / sizeof(NumberOf<T>[1]);
            if (numbers.size() % width != 0) refuse("the length must be a multiple of " + std::to_string(width));
            values = format_detail::view_as<T>(numbers);
        } else {
            values = get_elements<T>(json);
        }
    }
    template <class T>
    void get(Json json, T& value) {
        if constexpr (std::is_integral_v<T>) {
            constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
            if (!json.is_integer(least, most))
                return refuse("it must be an integer from " + std::to_string(least) + " to " + std::to_string(most));
            value = static_cast<T>(json.number());
        } else if constexpr (Numbers<T>) {
            const auto numbers = get_elements<NumberOf<T>>(json);
            if (numbers.size_bytes() != sizeof(T))
                return refuse("it must hold " + std::to_string(sizeof(T) / sizeof(NumberOf<T>[1])) + " numbers");
            value = format_detail::view_as<T>(numbers)[0];
        } else if constexpr (std::is_enum_v<T>) {
            const auto names = names_of(value);
            value = static_cast<T>(std::ranges::find(names, json.string()) - names.begin());
            if (static_cast<std::size_t>(value) < names.size()) return;
            std::string listed;
            for (std::size_t i = 0; i < names.size(); ++i)
                listed.append(i == 0 ? "" : i + 1 < names.size() ? ", " : " or ").append(names[i]);
            refuse("it must be " + listed);
        } else {
            within_object(json, [&] { describe(*this, value); });
        }
    }

    format_detail::Arena arena_{nullptr};
    DecodeBudget budget_;
    Json object_;
    std::vector<std::string_view> keys_; ///< Those that the open objects may have.
    const char* missing_ = nullptr;      ///< The open object's first key that is missing or of the wrong length.
    std::string missing_complaint_;
    std::vector<Step> path_;
    Status status_;
};

} // namespace

Status pack_json(std::string_view text, const Limits& limits, const char* path) {
    DRFT_TRY_ASSIGN(const auto document,
                    format_detail::JsonDocument::parse(text, with_outer_depth(limits.max_json_depth), nullptr));
    Packer packer(limits);
    Source source;
    DRFT_TRY(packer.read(document.root(), source));
    return write_source(source, limits, path);
}

} // namespace drft::cli
