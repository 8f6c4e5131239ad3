#include "format/internal/extension_faults.hpp"

#include "format/extensions/cross_checks.hpp"

#include <algorithm>

namespace drft::format_detail {
namespace {

class ExtensionValidator {
public:
    ExtensionValidator(const AssetFile& file, CollisionVerifier verify_collision, ChunkFaultHandler report,
                       Allocator* allocator)
        : asset_(file.asset()), file_(file.file()), table_(file_.table()), verify_collision_(verify_collision),
          report_(report), arena_(allocator) {}

    Status run() {
        DRFT_TRY(read_shared_facts());
        for (const ChunkEntry& entry : table_.entries())
            DRFT_TRY(record(entry, is_known_extension(entry.code) ? check(entry) : check_lost_hashes(entry)));
        return {};
    }

private:
    /// What one chunk needs to know of others. One that cannot be read is reported in its turn, and constrains nothing.
    Status read_shared_facts() {
        if (!arena_.take(polygon_counts_, table_.count(NavigationPatch::code)) ||
            !arena_.take(collision_owners_, table_.count(collision_mesh_code)))
            return out_of_memory("checking a world");
        for (std::uint32_t i = 0; i < polygon_counts_.size(); ++i) {
            const Result<NavigationPatch> patch = read_navigation_patch(*file_.find(NavigationPatch::code, i));
            polygon_counts_[i] = patch ? static_cast<std::uint32_t>(patch->polygons.size()) : UINT32_MAX;
        }
        if (const std::optional<Bytes> payload = file_.find(Directory::code))
            if (const Result<Directory> directory = read_directory(*payload, table_)) directory_ = *directory;
        for (const Directory::Entry& region : directory_.value_or(Directory()).regions)
            if (region.collision != no_ordinal) collision_owners_[region.collision] = &region;
        return {};
    }

    Status record(const ChunkEntry& entry, const Status& checked) {
        if (checked || checked.error().code() == ErrorCode::out_of_memory) return checked;
        report_(entry, checked.error());
        return {};
    }

    Status check(const ChunkEntry& entry) {
        if (entry.code == collision_mesh_code) return check_collision(entry);
        if (entry.code == collision_prototype_code) return check_plain_mesh(file_.payload(entry));
        if (entry.ordinal != 0 && entry.code != NavigationPatch::code && entry.code != VertexRecord::code &&
            entry.code != Ktx2Record::code)
            return malformed("a file may hold only one");
        if (entry.code == Checksums::code) return check_hashes(entry);

        const Result<ExtensionContents> contents = read_extension(entry.code, file_.payload(entry), table_, arena_);
        checked_ = &entry;
        if (contents) return std::visit([&](const auto& held) { return check_contents(held); }, *contents);
        const bool indispensable = entry.code == Directory::code || entry.code == FarView::code ||
                                   entry.code == NavigationPatch::code || entry.code == PhysicsRecord::code ||
                                   entry.code == ShapeRecord::code;
        return contents.error().code() == ErrorCode::unsupported && !indispensable ? Status() : contents.error();
    }

    static Status check_contents(std::monostate) { return {}; }
    Status check_contents(const Directory& directory) { return cross_check(directory, asset_, table_, arena_); }
    Status check_contents(const FarView& view) { return cross_check(view, directory_ ? &*directory_ : nullptr); }
    Status check_contents(const NavigationPatch& patch) { return cross_check(patch, polygon_counts_); }
    Status check_contents(std::span<const PhysicsRecord> physics) {
        const std::optional<Bytes> payload = file_.find(ShapeRecord::code);
        const auto shapes = payload ? read_records<ShapeRecord>(*payload, arena_) : std::span<const ShapeRecord>();
        return check_physics(physics, asset_.nodes ? asset_.nodes->size() : 0, shapes ? shapes->size() : SIZE_MAX);
    }
    Status check_contents(std::span<const ShapeRecord> shapes) {
        DRFT_TRY(check_shapes(shapes));
        return check_each("shapes", shapes, [&](const ShapeRecord& shape) -> Status {
            const Status mesh = shape.mesh.empty() ? Status() : check_plain_mesh(std::as_bytes(shape.mesh));
            return mesh ? Status() : mesh.error().within("mesh");
        });
    }
    static Status check_contents(std::span<const NavigationMarks> marks) { return check_marks(marks); }
    Status check_contents(std::span<const VertexRecord> records) {
        return cross_check(records, asset_, table_, *checked_);
    }
    Status check_contents(std::span<const Ktx2Record> records) { return check_ktx2(records, asset_.textures.size()); }
    Status check_contents(const auto& contents) { return cross_check(contents, asset_, arena_); }

    Status check_plain_mesh(Bytes payload) const {
        if (verify_collision_) DRFT_TRY(verify_collision_(payload, {}));
        return {};
    }

    /// Outside a region, the material numbers mean what the file's writer chose.
    Status check_collision(const ChunkEntry& entry) const {
        if (!verify_collision_) return {};
        const Directory::Entry* const region = collision_owners_[entry.ordinal];
        // A pager gives a region only the prototypes that the directory lists for it.
        const auto find_prototype = [&](std::uint32_t ordinal) -> std::optional<Bytes> {
            if (region != nullptr && directory_ &&
                !std::ranges::binary_search(
                    directory_->prototypes_of(static_cast<std::size_t>(region - directory_->regions.data())), ordinal))
                return std::nullopt;
            return file_.find(collision_prototype_code, ordinal);
        };
        DRFT_TRY_ASSIGN(const CollisionSummary mesh, verify_collision_(file_.payload(entry), find_prototype));
        if (region == nullptr || !directory_) return {};
        if (merge(region->ground, mesh.bounds) != region->ground)
            return malformed("it reaches outside its region's groundBounds in the directory");
        if (mesh.material_count > directory_->materials.size())
            return malformed("a triangle has material %u, of the directory's %zu", mesh.material_count - 1,
                             directory_->materials.size());
        return {};
    }

    /// A hash that differs is the fault of the chunk that it stands for.
    Status check_hashes(const ChunkEntry& stored) {
        const Bytes frame = file_.bytes().first(frame_bytes(table_.entries().size()));
        DRFT_TRY_ASSIGN(const Checksums checksums, Checksums::read(file_.payload(stored), frame));
        for (std::size_t i = 0; i < table_.entries().size(); ++i) {
            const ChunkEntry& entry = table_.entries()[i];
            const Bytes payload = file_.payload(entry);
            Status sound = table_.has_checksums() ? Status() : checksums.verify(table_, entry, payload);
            if (sound && entry.code == "REGN") sound = checksums.verify(i, payload.first(measure_region_head(payload)));
            if (sound) sound = check_padding(i);
            DRFT_TRY(record(entry, sound));
        }
        return {};
    }

    /// No hash covers the gap behind a chunk, and the writer of hashes fills it with zeros.
    Status check_padding(std::size_t place) const {
        const std::span<const ChunkEntry> entries = table_.entries();
        const std::size_t begin = entries[place].offset + entries[place].size;
        const std::size_t end = place + 1 < entries.size() ? entries[place + 1].offset : file_.bytes().size();
        if (begin > end || std::ranges::all_of(file_.bytes().subspan(begin, end - begin),
                                               [](std::byte value) { return value == std::byte{}; }))
            return {};
        return malformed("the padding behind it is damaged");
    }

    /// Damage to the code of xSUM would otherwise leave a sound file that has no hashes.
    Status check_lost_hashes(const ChunkEntry& entry) {
        const std::size_t count = table_.entries().size();
        if (table_.is_compressed() || place_of(table_, entry) != 1 || is_standard_code(entry.code) ||
            entry.size < Checksums::payload_bytes(count))
            return {};
        std::span<std::byte> frame;
        if (!arena_.take_for_overwrite(frame, frame_bytes(count))) return out_of_memory("checking a table");
        std::ranges::copy(file_.bytes().first(frame.size()), frame.begin());
        std::memcpy(&frame[frame_bytes(1)], &Checksums::code, sizeof(FourCc));
        return Checksums::read(file_.payload(entry), frame) ? malformed("it is xSUM, and its code is damaged")
                                                            : Status();
    }

    const Asset& asset_;
    const LazyFile& file_;
    const ChunkTable& table_;
    CollisionVerifier verify_collision_;
    ChunkFaultHandler report_;
    Arena arena_;
    const ChunkEntry* checked_ = nullptr;
    std::optional<Directory> directory_;
    std::span<std::uint32_t> polygon_counts_;             ///< By xNAV.
    std::span<const Directory::Entry*> collision_owners_; ///< By xCOL; null for one that no region names.
};

} // namespace

Status find_extension_faults(const AssetFile& file, CollisionVerifier verify_collision, ChunkFaultHandler report,
                             Allocator* allocator) {
    return ExtensionValidator(file, verify_collision, report, allocator).run();
}

} // namespace drft::format_detail
