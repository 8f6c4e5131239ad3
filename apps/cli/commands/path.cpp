#include "camera_options.hpp"
#include "commands/named_costs.hpp"

#include <drft/world/navigation.hpp>

#include <fmt/core.h>

namespace drft::cli {
namespace {

class Path final : public Command {
public:
    std::vector<Parameter> parameters() override {
        std::vector<Parameter> list = {
            positional("FILE", path_, "A .drft file baked with --navmesh"),
            CameraOptions::point("--from", "Where the path starts, on or near the ground", from_),
            CameraOptions::point("--to", "Where it ends", to_)};
        for (Parameter& parameter : list) parameter.required = true;
        list.push_back(numbers<1>("--reach", "M", ',', "How far either may be from the navigation mesh (default 2)",
                                  [this](double metres) -> Status {
                                      if (metres < 0)
                                          return Error(ErrorCode::invalid_argument, "%g is negative", metres);
                                      options_.reach = metres;
                                      return {};
                                  }));
        list.push_back({"--costs", "NAME=COST,...", "What a metre of each of these areas counts for, or \"never\"",
                        [this](std::string_view text) { return read_named_costs(text, costs_); }});
        list.push_back({"--open", "NAME,...", "Open the blockers of these names", [this](std::string_view text) {
                            opened_ = read_names(text);
                            return Status();
                        }});
        return list;
    }

    Status run() override {
        DRFT_TRY_ASSIGN(const LazyFile file, LazyFile::open(path_.c_str()));
        Result<Navigation> navigation = Navigation::open(file);
        if (!navigation) return navigation.error().within("%s", Quoted(path_).c_str());
        if (navigation->empty())
            return Error(ErrorCode::not_found, "%s has %s; bake it with --navmesh", Quoted(path_).c_str(),
                         file.find("NAVM") ? "only DriftEngine's floor plan, with no heights" : "no navigation mesh");
        for (const std::string& name : opened_) {
            const std::optional<BlockerId> blocker = navigation->find_blocker(name);
            if (!blocker) return lacks("blocker", name);
            DRFT_TRY(navigation->set_closed(*blocker, false));
        }
        std::vector<AreaCost> costs;
        for (const auto& [name, cost] : costs_) {
            const std::optional<std::uint32_t> area = navigation->find_area(name);
            if (!area) return lacks("area", name);
            costs.push_back({*area, static_cast<float>(cost.value_or(1))});
        }
        options_.costs = costs;
        if (!navigation->nearest_point(*to_, options_.reach))
            return Error(ErrorCode::not_found, "there is nothing to walk on within %g m of the end, %g,%g,%g",
                         options_.reach, to_->x, to_->y, to_->z);
        Array<DVec3> corners;
        DRFT_TRY_ASSIGN(const PathEnd end, navigation->find_path(*from_, *to_, corners, options_));
        if (end != PathEnd::reached)
            return Error(ErrorCode::not_found, "no path joins the two points; the nearest that one comes is %g,%g,%g",
                         corners.back().x, corners.back().y, corners.back().z);
        for (const DVec3 corner : corners) fmt::print("{} {} {}\n", corner.x + 0, corner.y + 0, corner.z + 0);
        return {};
    }

private:
    Error lacks(const char* kind, const std::string& name) const {
        return {ErrorCode::not_found, "%s has no %s named %s", Quoted(path_).c_str(), kind, Quoted(name).c_str()};
    }

    std::vector<BakeArea> costs_;
    std::vector<std::string> opened_;
    std::string path_;
    std::optional<DVec3> from_, to_;
    PathOptions options_;
};

const Registered<Path> path_command("path",
                                    "Print the corners of a path over a file's navigation mesh, one \"x y z\" a line");

} // namespace
} // namespace drft::cli
