#pragma once

#include "import/internal/reader.hpp"

#include <cstdint>

// Within this folder a failure is a thrown `Error`, which `read_fbx` catches.

namespace drft::import_detail::fbx {

/// Bounds memory and work. Objects can be shared and curves can repeat, so a small file can ask for much of either.
class Budget {
public:
    explicit Budget(ImportContext& context)
        : context_(context), steps_left_(free_steps + steps_per_byte * static_cast<double>(context.bytes().size())) {}

    /// Call it before taking the memory.
    void charge(std::uint64_t count, std::uint64_t item_bytes, const char* what) {
        if (const Status status = context_.charge(count, item_bytes, what); !status) throw status.error();
    }

    /// A step is about one evaluation of a curve.
    void spend(double steps) {
        steps_left_ -= steps;
        if (!(steps_left_ >= 0))
            throw Error(ErrorCode::limit_exceeded,
                        "evaluating it takes more than 2^26 steps and 256 for each of its bytes; shorten its takes, or "
                        "bake their animation when exporting");
    }

private:
    static constexpr double free_steps = 0x1p26, steps_per_byte = 256;

    ImportContext& context_;
    double steps_left_;
};

} // namespace drft::import_detail::fbx
