#include "camera_options.hpp"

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
        return list;
    }

    Status run() override {
        DRFT_TRY_ASSIGN(const LazyFile file, LazyFile::open(path_.c_str()));
        const Result<Navigation> navigation = Navigation::open(file);
        if (!navigation) return navigation.error().within("%s", Quoted(path_).c_str());
        if (navigation->empty())
            return Error(ErrorCode::not_found, "%s has %s; bake it with --navmesh", Quoted(path_).c_str(),
                         file.find("NAVM") ? "only DriftEngine's floor plan, with no heights" : "no navigation mesh");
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
    std::string path_;
    std::optional<DVec3> from_, to_;
    PathOptions options_;
};

const Registered<Path> path_command("path",
                                    "Print the corners of a path over a file's navigation mesh, one \"x y z\" a line");

} // namespace
} // namespace drft::cli
