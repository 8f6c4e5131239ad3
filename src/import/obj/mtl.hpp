#pragma once

#include "import/internal/reader.hpp"

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace drft::import_detail::obj {

/// A name that runs to the end of its line, without its quotes or a comment. "Material #1" is all name.
std::string_view name_in(std::string_view rest_of_line);

/// The MTL files of one OBJ.
class MaterialLibraries {
public:
    explicit MaterialLibraries(ImportContext& context) : context_(context) {}

    /// Takes what follows `mtllib`: one name, which may have spaces, or several.
    void load(std::string_view names);
    /// What a file that never says `usemtl` means: the one material defined, or else none.
    std::string_view only_material() const;
    /// Adds the material to the scene, with its images, the first time that it is asked for.
    std::int32_t use(std::string_view name, bool has_vertex_colors);

private:
    struct Definition {
        SourceFile file;
        std::string_view text; ///< The lines after its `newmtl`.
    };

    bool load_one(std::string_view name);

    ImportContext& context_;
    std::set<std::string> asked_, loaded_;
    bool any_missing_ = false;
    std::map<std::string, Definition> definitions_, definitions_by_folded_name_;
    std::map<std::string, std::int32_t> used_;
};

} // namespace drft::import_detail::obj
