#pragma once

#include "command.hpp"

#include <drft/bake/bake.hpp>

#include <cmath>

namespace drft::cli {

/// The names between commas.
inline std::vector<std::string> read_names(std::string_view text) {
    std::vector<std::string> names;
    for (std::size_t start = 0; start <= text.size(); start += names.back().size() + 1)
        names.emplace_back(text.substr(start, text.find(',', start) - start));
    return names;
}

/// NAME[=COST],... A cost is above 0, or "never".
inline Status read_named_costs(std::string_view text, std::vector<BakeArea>& areas) {
    for (const std::string& item : read_names(text)) {
        const std::size_t sign = item.rfind('=');
        areas.push_back({item.substr(0, sign)});
        if (sign == std::string::npos) continue;
        const std::string_view number = std::string_view(item).substr(sign + 1);
        double cost = INFINITY;
        if (number != "never" && (!read_numbers(number, ' ', {&cost, 1}) || !(cost >= 1e-6 && cost <= 1e9)))
            return Error(ErrorCode::invalid_argument, "%s is not a cost from 1e-6 to 1e9, or \"never\"",
                         Quoted(number).c_str());
        areas.back().cost = cost;
    }
    return {};
}

} // namespace drft::cli
