#include "base/internal/hash.hpp"
#include "base/internal/try.hpp"
#include "import/formats.hpp"
#include "import/io/text.hpp"
#include "import/obj/block.hpp"
#include "import/obj/mtl.hpp"
#include "import/obj/smoothing.hpp"
#include "import/scene/polygon.hpp"

#include <algorithm>
#include <numeric>

namespace drft::import_detail::obj {
namespace {

/// Small enough that a block's text and results stay in a core's own cache.
constexpr std::size_t block_bytes = 512 << 10;

/// The start of the first statement at or after `offset`.
std::size_t statement_start(std::string_view text, std::size_t offset) {
    if (offset == 0) return 0;
    for (; offset < text.size(); ++offset) {
        if (!is_line_end(text[offset - 1]) || is_line_end(text[offset])) continue;
        if (!trim(text.substr(0, offset)).ends_with('\\')) return offset;
        while (offset < text.size() && is_space(text[offset])) ++offset;
    }
    return text.size();
}

/// Consecutive faces of one block.
struct FaceRange {
    std::size_t block, first_face, end_face, first_corner, end_corner;
};

/// The faces that become one primitive.
struct Submesh {
    std::string_view object, material;
    std::vector<FaceRange> ranges;
    std::size_t triangles = 0;
};

/// Objects are merged by material, except those whose names ask for them to be collision. Empty for the others.
std::string_view collision_name(std::string_view name) {
    // Blender before 3.2 writes the object's name and then its mesh's.
    for (const std::string_view ending : {"-colonly_", "-col_"})
        if (const std::size_t at = name.find(ending); at != std::string_view::npos)
            return name.substr(0, at + ending.size() - 1);
    return name.starts_with("UCX_") || name.find("-col") != std::string_view::npos ? name : std::string_view();
}

/// The file's values of one attribute, by their number, where the blocks hold them.
template <class T>
class Values {
public:
    Values(const std::vector<Block>& blocks, const std::vector<Indices>& starts, Attribute attribute,
           std::vector<T> Block::*list)
        : blocks_(blocks), starts_(starts), attribute_(attribute), list_(list) {}

    DRFT_INLINE const T& operator[](std::uint32_t index) {
        if (index - first_ >= here_.size()) [[unlikely]] {
            const auto after = std::partition_point(starts_.begin(), starts_.end(),
                                                    [&](const Indices& start) { return start[attribute_] <= index; });
            first_ = after[-1][attribute_];
            here_ = blocks_[static_cast<std::size_t>(after - starts_.begin()) - 1].*list_;
        }
        return here_[index - first_];
    }

private:
    const std::vector<Block>& blocks_;
    const std::vector<Indices>& starts_;
    Attribute attribute_;
    std::vector<T> Block::*list_;
    std::span<const T> here_;
    std::uint32_t first_ = 0;
};

/// Numbers a submesh's different corners in the order of their first use.
class Vertices {
public:
    explicit Vertices(std::size_t position_count) : first_at_position_(position_count, absent) {}

    DRFT_INLINE std::uint32_t number(const Indices& corner) {
        std::uint32_t& first = first_at_position_[corner[position]];
        if (first != absent && list[first][uv] == corner[uv] && list[first][normal] == corner[normal]) return first;
        return first == absent ? first = add(corner) : number_another(corner);
    }
    std::uint32_t add(const Indices& corner) {
        list.push_back(corner);
        return static_cast<std::uint32_t>(list.size() - 1);
    }
    void clear() {
        for (const Indices& corner : list) first_at_position_[corner[position]] = absent;
        list.clear();
        slots_.clear();
        slots_used_ = 0;
    }

    std::vector<Indices> list;

private:
    std::uint32_t& slot_for(const Indices& corner);
    std::uint32_t number_another(const Indices& corner);

    std::vector<std::uint32_t> first_at_position_;
    std::vector<std::uint32_t> slots_; ///< A hash table of the vertices that are not the first at their position.
    std::size_t slots_used_ = 0;
};

std::uint32_t& Vertices::slot_for(const Indices& corner) {
    const std::uint64_t hash = mix_bits(mix_bits(std::uint64_t{corner[position]} << 32 | corner[uv]) ^ corner[normal]);
    for (std::size_t at = hash;; ++at) {
        std::uint32_t& slot = slots_[at & (slots_.size() - 1)];
        if (slot == absent || list[slot] == corner) return slot;
    }
}

std::uint32_t Vertices::number_another(const Indices& corner) {
    if (2 * slots_used_ >= slots_.size()) {
        std::vector<std::uint32_t> old(std::max<std::size_t>(64, 4 * slots_.size()), absent);
        old.swap(slots_);
        for (const std::uint32_t vertex : old)
            if (vertex != absent) slot_for(list[vertex]) = vertex;
    }
    std::uint32_t& slot = slot_for(corner);
    if (slot == absent) {
        slot = add(corner);
        ++slots_used_;
    }
    return slot;
}

class ObjReader {
public:
    explicit ObjReader(ImportContext& context) : context_(context), file_(to_utf8(context.file)), libraries_(context) {}

    Status read() {
        DRFT_TRY(parse_blocks());
        note_losses();
        DRFT_TRY(settle_colors());
        DRFT_TRY(add_smoothed_normals());
        sort_into_submeshes();
        if (submeshes_.empty()) DRFT_TRY(take_bare_vertices());
        for (const Submesh& submesh : submeshes_) DRFT_TRY(context_.charge(submesh.triangles, 12, "the faces"));
        // If a few of the corners span enough, so do they all.
        const DAabb few = corner_bounds(1021);
        if (origin_for(few) != DVec3{} || few.min == few.max) origin_ = origin_for(corner_bounds(1));

        std::vector<ScenePrimitive> primitives(submeshes_.size());
        std::vector<std::optional<Vertices>> scratch(context_.tasks().thread_count());
        DRFT_TRY(for_each_item(context_.tasks(), submeshes_.size(), [&](std::size_t submesh, unsigned thread) {
            if (!scratch[thread]) scratch[thread].emplace(starts_.back()[position]);
            return build(submeshes_[submesh], *scratch[thread], primitives[submesh]);
        }));
        add_meshes(primitives);
        return add_unjoined();
    }

private:
    std::size_t last_line() const {
        const std::string_view text = as_text(file_.data.bytes);
        return line_number(text, text.data() + text.size());
    }

    /// A file with nothing but vertices is a point cloud. But faces come after their vertices, so one that is cut short
    /// often has none.
    Status take_bare_vertices() {
        const auto is_bare = [](const Block& block) { return block.segment_ends.empty() && block.dots.empty(); };
        if (starts_.back()[position] == 0 || !std::ranges::all_of(blocks_, is_bare)) return {};
        if (!is_line_end(as_text(file_.data.bytes).back()))
            return Error(ErrorCode::malformed,
                         "it has no faces, and seems to stop short in line %zu; copy or download it again",
                         last_line());
        if (std::ranges::any_of(blocks_, &Block::free_forms))
            return Error(ErrorCode::unsupported,
                         "it has free-form curves or surfaces but no faces; export it as polygons");
        context_.chose("it has no faces, so its vertices are taken as a point cloud");
        blocks_[0].dots.resize(starts_.back()[position]);
        std::iota(blocks_[0].dots.begin(), blocks_[0].dots.end(), 0U);
        return {};
    }

    /// All the file's lines and points are one mesh, colored by their vertices.
    Status add_unjoined() {
        Values positions(blocks_, starts_, position, &Block::positions);
        Values colors(blocks_, starts_, position, &Block::colors);
        SceneMesh mesh = {.name = context_.scene.name};
        for (const auto list : {&Block::segment_ends, &Block::dots}) {
            ScenePrimitive primitive;
            for (const Block& block : blocks_) {
                DRFT_TRY(context_.charge((block.*list).size(), 32, "the points and lines"));
                for (const std::uint32_t index : block.*list) {
                    primitive.indices.push_back(static_cast<std::uint32_t>(primitive.positions.size()));
                    primitive.positions.push_back(to_float(positions[index] - origin_));
                    if (has_colors_) primitive.colors.push_back({colors[index].x, colors[index].y, colors[index].z, 1});
                }
            }
            if (primitive.indices.empty()) continue;
            primitive.material = append(context_.scene.materials, plain_material(has_colors_));
            (list == &Block::dots ? mesh.points : mesh.lines).push_back(std::move(primitive));
        }
        if (!mesh.lines.empty() || !mesh.points.empty()) add_mesh_node(context_.scene, std::move(mesh), origin_);
        return {};
    }

    Status parse_blocks() {
        const std::string_view text = as_text(file_.data.bytes);
        blocks_.resize((text.size() + block_bytes - 1) / block_bytes);
        std::vector<BlockParser> parsers(context_.tasks().thread_count());
        const auto parse = [&](std::size_t index, unsigned thread, const std::optional<IndexCounts>& counts) -> Status {
            const std::size_t next = std::min(text.size(), (index + 1) * block_bytes);
            // A block in which no statement starts is empty, which is known without seeking the end of a long one.
            const std::size_t begin = statement_start(text.substr(0, next), index * block_bytes);
            if (begin == next) return {};
            const std::string_view lines = text.substr(begin, statement_start(text, next) - begin);
            DRFT_TRY_ASSIGN(blocks_[index], parsers[thread].parse(text, lines, counts));
            release_behind(file_, begin, begin + lines.size());
            return {};
        };
        DRFT_TRY(for_each_item(context_.tasks(), blocks_.size(),
                               [&](std::size_t index, unsigned thread) { return parse(index, thread, {}); }));
        DRFT_TRY(count_values());
        const Indices total = starts_.back();
        DRFT_TRY(for_each_item(context_.tasks(), blocks_.size(), [&](std::size_t index, unsigned thread) -> Status {
            const Block& block = blocks_[index];
            if (!block.counts_back && std::ranges::equal(block.needed, total, std::less_equal())) return {};
            return parse(index, thread, IndexCounts{starts_[index], total});
        }));
        release_pages(file_, file_.data.bytes);
        return {};
    }

    DAabb corner_bounds(std::size_t step) const {
        Values positions(blocks_, starts_, position, &Block::positions);
        DAabb bounds;
        for (const Block& block : blocks_)
            for (const std::vector<std::uint32_t>* list : {&block.corners, &block.segment_ends, &block.dots})
                for (std::size_t i = 0; i < list->size(); i += step) bounds = merge(bounds, positions[(*list)[i]]);
        return bounds;
    }

    Status count_values() {
        starts_.assign(1, {});
        std::uint64_t corners = 0;
        for (const Block& block : blocks_) {
            const std::size_t here[] = {block.positions.size(), block.uvs.size(), block.normals.size()};
            Indices next = starts_.back();
            corners += block.corners.size();
            for (const Attribute attribute : {position, uv, normal}) {
                if (next[attribute] + here[attribute] > INT32_MAX || corners > INT32_MAX)
                    return Error(ErrorCode::limit_exceeded, "it has more than 2^31 vertices or corners");
                next[attribute] += static_cast<std::uint32_t>(here[attribute]);
            }
            starts_.push_back(next);
        }
        return {};
    }

    void note_losses() {
        for (const Block& block : blocks_) {
            context_.note(SceneNoteKind::dropped, "a face with fewer than three corners", block.short_faces);
            if (block.stops_short)
                context_.warn("the file stops short in line %zu, so faces may be missing; copy or download it again",
                              last_line());
            context_.note(SceneNoteKind::dropped, "free-form curves and surfaces", block.free_forms);
            context_.note(SceneNoteKind::warning, "a corner names a UV or normal that is not there",
                          block.lost_indices);
            if (!block.unknown_word.empty())
                context_.warn("lines that begin %s are not understood", Quoted(block.unknown_word).c_str());
        }
    }

    /// Leaves every block with a linear color for each position, if the file has any.
    Status settle_colors() {
        float brightest = -1;
        std::vector<std::uint32_t> painted;
        for (const Block& block : blocks_) {
            for (const Vec3 color : block.colors) brightest = std::max(brightest, max_component(color));
            painted.insert(painted.end(), block.painted.begin(), block.painted.end());
        }
        has_colors_ = brightest >= 0 || !painted.empty();
        if (!has_colors_) return {};
        const float full = brightest > 2 ? 255 : 1;
        return for_each_item(context_.tasks(), blocks_.size(), [&](std::size_t index, unsigned) -> Status {
            Block& block = blocks_[index];
            block.colors.resize(block.positions.size(), {-1, -1, -1});
            std::size_t number = starts_[index][position];
            for (Vec3& color : block.colors) {
                const Vec4 linear = color.x >= 0 ? linear_color(Vec4{color.x / full, color.y / full, color.z / full, 1})
                                    : number < painted.size() ? linear_color(painted[number] << 8 | 255)
                                                              : Vec4{1, 1, 1, 1};
                color = {linear.x, linear.y, linear.z};
                ++number;
            }
            return {};
        });
    }

    /// They go in a block of their own, as if the file ended with them.
    Status add_smoothed_normals() {
        Values positions(blocks_, starts_, position, &Block::positions);
        std::vector<Vec3> normals =
            smooth_normals(blocks_, starts_.back(), [&](std::uint32_t index) { return positions[index]; });
        if (normals.empty()) return {};
        blocks_.emplace_back().normals = std::move(normals);
        return count_values();
    }

    void sort_into_submeshes() {
        std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
        std::string_view object, group, material;
        for (std::size_t index = 0; index < blocks_.size(); ++index) {
            const Block& block = blocks_[index];
            FaceRange range = {index, 0, 0, 0, 0};
            const auto end_range = [&](std::size_t end_face) {
                if (end_face == range.end_face) return;
                range = {index, range.end_face, end_face, range.end_corner,
                         range.end_corner + 3 * (end_face - range.end_face)};
                if (!block.face_sizes.empty())
                    for (std::size_t face = range.first_face; face < end_face; ++face)
                        range.end_corner += block.face_sizes[face] - 3;
                const std::string_view owner = group.empty() ? object : group;
                const auto [place, is_new] = places.try_emplace({owner, material}, submeshes_.size());
                if (is_new) submeshes_.push_back({owner, material, {}});
                Submesh& submesh = submeshes_[place->second];
                submesh.ranges.push_back(range);
                submesh.triangles += range.end_corner - range.first_corner - 2 * (end_face - range.first_face);
            };
            for (const Statement& statement : block.statements) {
                if (statement.kind == Statement::Kind::smoothing) continue;
                end_range(statement.faces_before);
                const bool is_separate = std::ranges::count(context_.options.separate_objects, statement.text) > 0;
                const std::string_view kept = is_separate ? statement.text : collision_name(statement.text);
                switch (statement.kind) {
                case Statement::Kind::material: material = name_in(statement.text); break;
                case Statement::Kind::object: object = kept, group = {}; break;
                case Statement::Kind::group: group = kept; break;
                case Statement::Kind::library: libraries_.load(statement.text); break;
                case Statement::Kind::smoothing: break;
                }
            }
            end_range(block.face_count);
        }
    }

    static const std::uint32_t* indices_of(const Block& block, const IndexList& list) {
        if (list.kind == IndexList::Kind::all_absent) return nullptr;
        return list.kind == IndexList::Kind::as_position ? block.corners.data() : list.listed.data();
    }

    /// Corners with no normal, in a submesh where others have one, get their face's. Those are listed in
    /// `face_normals`, and numbered after the file's own.
    void number_corners(const Submesh& submesh, bool has_normals, Vertices& vertices, std::vector<Vec3>& face_normals,
                        std::vector<std::uint32_t>& indices) const {
        Values positions(blocks_, starts_, position, &Block::positions);
        Triangulator triangulator;
        indices.reserve(3 * submesh.triangles);
        for (const FaceRange& range : submesh.ranges) {
            const Block& block = blocks_[range.block];
            const std::uint32_t* corners = block.corners.data();
            const std::uint32_t* uvs = indices_of(block, block.corner_uvs);
            const std::uint32_t* normals = indices_of(block, block.corner_normals);
            std::size_t first = range.first_corner;
            for (std::size_t face = range.first_face; face < range.end_face; ++face) {
                const std::size_t size = block.face_sizes.empty() ? 3 : block.face_sizes[face];
                const auto point = [&](std::size_t i) { return positions[corners[first + i]]; };
                static constexpr std::uint32_t triangle[] = {0, 1, 2};
                bool has_face_normal = false;
                for (const std::uint32_t i : size == 3 ? triangle : triangulator.cut(size, point)) {
                    const std::size_t at = first + i;
                    Indices corner = {corners[at], uvs ? uvs[at] : absent, normals ? normals[at] : absent};
                    if (has_normals && corner[normal] == absent) [[unlikely]] {
                        if (!std::exchange(has_face_normal, true)) {
                            DVec3 sum;
                            for (std::size_t k = 2; k < size; ++k)
                                sum += cross(point(k - 1) - point(0), point(k) - point(0));
                            face_normals.push_back(to_float(normalize(sum, {0, 1, 0})));
                        }
                        corner[normal] = starts_.back()[normal] + static_cast<std::uint32_t>(face_normals.size() - 1);
                    }
                    indices.push_back(vertices.number(corner));
                }
                first += size;
            }
        }
    }

    bool any_corner_has(const Submesh& submesh, IndexList Block::*list) const {
        return std::ranges::any_of(submesh.ranges, [&](const FaceRange& range) {
            const std::uint32_t* indices = indices_of(blocks_[range.block], blocks_[range.block].*list);
            return indices != nullptr && std::any_of(indices + range.first_corner, indices + range.end_corner,
                                                     [](std::uint32_t index) { return index != absent; });
        });
    }

    Status build(const Submesh& submesh, Vertices& vertices, ScenePrimitive& primitive) const {
        const bool has_normals = any_corner_has(submesh, &Block::corner_normals);
        const bool has_uvs = any_corner_has(submesh, &Block::corner_uvs);
        std::vector<Vec3> face_normals;
        vertices.clear();
        vertices.list.reserve(std::min<std::size_t>(3 * submesh.triangles, starts_.back()[position]));
        number_corners(submesh, has_normals, vertices, face_normals, primitive.indices);
        DRFT_TRY(context_.charge(vertices.list.size(), 48, "the vertices"));

        primitive.uv_sets.resize(has_uvs ? 1 : 0);
        const auto gather = [&](auto& list, const auto& value_of) {
            list.reserve(vertices.list.size());
            for (const Indices& corner : vertices.list) list.push_back(value_of(corner));
        };
        return for_each_item(context_.tasks(), 4, [&](std::size_t job, unsigned) -> Status {
            if (job == 0) {
                Values values(blocks_, starts_, position, &Block::positions);
                gather(primitive.positions,
                       [&](const Indices& corner) { return to_float(values[corner[position]] - origin_); });
            } else if (job == 1 && has_normals) {
                Values values(blocks_, starts_, normal, &Block::normals);
                const std::uint32_t written = starts_.back()[normal];
                gather(primitive.normals, [&](const Indices& corner) {
                    return corner[normal] < written ? values[corner[normal]] : face_normals[corner[normal] - written];
                });
            } else if (job == 2 && has_uvs) {
                Values values(blocks_, starts_, uv, &Block::uvs);
                gather(primitive.uv_sets[0],
                       [&](const Indices& corner) { return corner[uv] == absent ? Vec2{} : values[corner[uv]]; });
            } else if (job == 3 && has_colors_) {
                Values values(blocks_, starts_, position, &Block::colors);
                gather(primitive.colors, [&](const Indices& corner) {
                    const Vec3 color = values[corner[position]];
                    return Vec4{color.x, color.y, color.z, 1};
                });
            }
            return {};
        });
    }

    void add_meshes(std::vector<ScenePrimitive>& primitives) {
        Scene& scene = context_.scene;
        std::map<std::string_view, std::size_t> meshes;
        const bool named =
            std::ranges::any_of(submeshes_, [](const Submesh& submesh) { return !submesh.material.empty(); });
        for (std::size_t i = 0; i < submeshes_.size(); ++i) {
            const std::string_view object = submeshes_[i].object;
            const auto [mesh, is_new] = meshes.emplace(object, scene.meshes.size());
            if (is_new) add_mesh_node(scene, {.name = object.empty() ? scene.name : std::string(object)}, origin_);
            primitives[i].material = libraries_.use(
                submeshes_[i].material.empty() && !named ? libraries_.only_material() : submeshes_[i].material,
                has_colors_);
            scene.meshes[mesh->second].primitives.push_back(std::move(primitives[i]));
        }
    }

    ImportContext& context_;
    SourceFile file_;
    MaterialLibraries libraries_;
    std::vector<Block> blocks_;
    std::vector<Indices> starts_; ///< How many of each attribute come before each block, and then in all.
    std::vector<Submesh> submeshes_;
    bool has_colors_ = false;
    DVec3 origin_;
};

} // namespace
} // namespace drft::import_detail::obj

namespace drft::import_detail {

Status read_obj(ImportContext& context) {
    return obj::ObjReader(context).read();
}

} // namespace drft::import_detail
