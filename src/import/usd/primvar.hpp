#pragma once

#include "import/usd/stage.hpp"

namespace drft::import_detail::usd {

/// One use of a point by a face.
struct Corner {
    std::size_t face, number, point;
};

/// Values that go with a mesh's faces, points or corners.
class Primvar {
public:
    enum class Interpolation : std::uint8_t { constant, uniform, varying, vertex, face_varying };

    Primvar() = default;
    Primvar(std::vector<double> values, std::size_t width, Interpolation mode)
        : interpolation(mode), owned_(std::make_shared<const std::vector<double>>(std::move(values))), values_(*owned_),
          width_(width) {}
    /// Each element has at least `width` numbers, or else it is empty. It borrows from the stage.
    Primvar(const Prim& user, const std::string& name, std::size_t width, std::string_view usual = "constant") {
        const Prim& prim = user.primvar_owner(name);
        const Value& value = prim[name].value();
        if (value.width == 1 || value.width >= width) values_ = value.numbers;
        indices_ = prim[name + ":indices"].numbers();
        width_ = std::max(width, value.width);
        const std::string_view mode = prim.interpolation(name).empty() ? usual : prim.interpolation(name);
        interpolation = mode == "constant"      ? Interpolation::constant
                        : mode == "uniform"     ? Interpolation::uniform
                        : mode == "varying"     ? Interpolation::varying
                        : mode == "faceVarying" ? Interpolation::face_varying
                                                : Interpolation::vertex;
    }

    explicit operator bool() const { return values_.size() >= width_; }
    /// How many faces, points or corners it has a value for.
    std::size_t size() const { return indices_.empty() ? values_.size() / width_ : indices_.size(); }

    std::span<const double> at(const Corner& corner) const {
        auto index = static_cast<double>(interpolation == Interpolation::constant       ? 0
                                         : interpolation == Interpolation::uniform      ? corner.face
                                         : interpolation == Interpolation::face_varying ? corner.number
                                                                                        : corner.point);
        if (!indices_.empty()) index = indices_[to_index(index, indices_.size(), "a primvar's index")];
        return values_.subspan(width_ * to_index(index, values_.size() / width_, "a primvar's index"), width_);
    }

    Interpolation interpolation = Interpolation::constant;

private:
    std::shared_ptr<const std::vector<double>> owned_;
    std::span<const double> values_, indices_;
    std::size_t width_ = 1;
};

} // namespace drft::import_detail::usd
