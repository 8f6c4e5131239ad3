#include "bake/compression/collision_chunks.hpp"

#include "bake/compression/collision_encoder.hpp"
#include "bake/compression/record_encoder.hpp"
#include "format/internal/physics_records.hpp"

#include <algorithm>

namespace drft::bake_detail {
namespace {

class CollisionCompressor {
public:
    CollisionCompressor(const CollisionSources& sources, std::span<CompressedChunk> chunks)
        : sources_(sources), chunks_(chunks) {}

    Status run(BakeContext& context, std::span<const CollisionChunk> waiting) {
        for (const CollisionChunk& chunk : waiting) {
            if (chunks_[chunk.place].code != format_detail::collision_prototype_code) continue;
            DRFT_TRY_ASSIGN(TriangleMesh mesh, TriangleMesh::open(chunk.payload));
            shared_numbers_[mesh.bytes().data()] = static_cast<std::uint32_t>(shared_.size());
            shared_.push_back({std::move(mesh), chunk.place});
        }
        // A shared prototype comes first, since the seams of those that place it go by its triangles.
        std::vector<std::vector<Sighting>> sightings(shared_.empty() ? 0 : waiting.size());
        DRFT_TRY(context.for_each("compressing", sightings.size(), [&](std::size_t i) {
            return chunks_[waiting[i].place].code == format_detail::collision_mesh_code
                       ? find_sightings(waiting[i], sightings[i])
                       : Status();
        }));
        for (std::vector<Sighting>& list : sightings)
            for (Sighting& sighting : list)
                if (Sighting& best = shared_[sighting.number].best; sighting.is_better_than(best))
                    best = std::move(sighting);
        DRFT_TRY(context.for_each("compressing", shared_.size(), [&](std::size_t i) -> Status {
            SharedPrototype& shared = shared_[i];
            CollisionEncoder encoder(chunks_, sources_.reach);
            BitWriter out;
            DRFT_TRY_ASSIGN(const std::uint64_t size,
                            encoder.write_plain(out, shared.mesh, shared.best.frame, shared.best.copies));
            shared.stand_ins = std::move(encoder.stand_ins[0]);
            return keep(shared.place, out, size, encoder);
        }));
        return context.for_each("compressing", waiting.size(), [&](std::size_t i) {
            const FourCc code = chunks_[waiting[i].place].code;
            if (code == format_detail::ShapeRecord::code) return compress_shapes(waiting[i]);
            return code == format_detail::collision_mesh_code ? compress_mesh(waiting[i]) : Status();
        });
    }

private:
    /// A shared prototype as one region draws it.
    struct Sighting {
        std::uint32_t number = 0;
        DMat4 frame = {};
        std::vector<DrawnCopy> copies = {};

        /// Its parts may have gone to different regions, and the largest copy is the most precise.
        bool is_better_than(const Sighting& other) const {
            return copies.size() != other.copies.size()
                       ? copies.size() > other.copies.size()
                       : std::abs(determinant(frame)) > 1.03 * std::abs(determinant(other.frame));
        }
    };
    struct SharedPrototype {
        TriangleMesh mesh;
        std::uint32_t place;
        Sighting best = {};
        StandIns stand_ins = {};
    };

    Status keep(std::uint32_t place, const BitWriter& out, std::uint64_t size, CollisionEncoder& encoder) const {
        CompressedChunk& chunk = chunks_[place];
        chunk.bits.assign(out.bytes().begin(), out.bytes().end());
        chunk.payload_size = size;
        chunk.sources = std::move(encoder.sources);
        return {};
    }

    Result<TriangleMesh> open(const CollisionChunk& chunk) const {
        return TriangleMesh::open(chunk.payload, nullptr, [&](std::uint32_t number) { return &shared_[number].mesh; });
    }

    std::vector<std::uint32_t> shared_numbers_of(const TriangleMesh& mesh) const {
        std::vector<std::uint32_t> numbers;
        numbers.reserve(mesh.prototypes().size());
        for (const TriangleMesh& prototype : mesh.prototypes()) {
            const auto found = shared_numbers_.find(prototype.bytes().data());
            numbers.push_back(found != shared_numbers_.end() ? found->second : InstanceOptions::not_shared);
        }
        return numbers;
    }

    Status find_sightings(const CollisionChunk& chunk, std::vector<Sighting>& sightings) const {
        DRFT_TRY_ASSIGN(const TriangleMesh mesh, open(chunk));
        if (mesh.instance_count() == 0) return {};
        const std::vector<std::uint32_t> numbers = shared_numbers_of(mesh);
        DRFT_TRY_ASSIGN(auto sorted,
                        CollisionEncoder(chunks_, sources_.reach).sort_by_instance(mesh, sources_.scopes[chunk.scope]));
        std::map<std::uint32_t, Sighting> best;
        for (std::uint32_t i = 0; i < mesh.instance_count(); ++i) {
            const MeshInstance instance = mesh.instance(i);
            Sighting sighting = {numbers[instance.prototype], instance.matrix, std::move(sorted[i])};
            if (sighting.number == InstanceOptions::not_shared || sighting.copies.empty()) continue;
            if (Sighting& so_far = best[sighting.number]; sighting.is_better_than(so_far)) so_far = std::move(sighting);
        }
        sightings.reserve(best.size());
        for (auto& [number, sighting] : best) sightings.push_back(std::move(sighting));
        return {};
    }

    Status compress_mesh(const CollisionChunk& chunk) const {
        DRFT_TRY_ASSIGN(const TriangleMesh mesh, open(chunk));
        const std::span<const DrawnCopy> copies = sources_.scopes[chunk.scope];
        CollisionEncoder encoder(chunks_, sources_.reach);
        BitWriter out;
        if (mesh.instance_count() == 0) {
            DRFT_TRY_ASSIGN(const std::uint64_t size, encoder.write_plain(out, mesh, {}, copies));
            return keep(chunk.place, out, size, encoder);
        }
        const std::vector<std::uint32_t> numbers = shared_numbers_of(mesh);
        DRFT_TRY_ASSIGN(const auto sorted, encoder.sort_by_instance(mesh, copies));
        DRFT_TRY_ASSIGN(std::uint64_t size, encoder.write_placed(out, mesh, numbers, sorted));
        std::vector<const StandIns*> stand_ins(numbers.size());
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            const bool is_shared = numbers[i] != InstanceOptions::not_shared;
            stand_ins[i] = is_shared ? &shared_[numbers[i]].stand_ins : &encoder.stand_ins[i];
            if (is_shared) chunks_[chunk.place].follows.push_back(shared_[numbers[i]].place);
        }
        size += write_seams(out, mesh, stand_ins);
        return keep(chunk.place, out, size, encoder);
    }

    /// Of copies that are sorted along x.
    std::vector<DrawnCopy> copies_within(const Aabb& bounds, std::span<const DrawnCopy> copies) const {
        const Aabb box = grown(bounds, sources_.reach + 1e-3F * max_component(extent(bounds)));
        std::vector<DrawnCopy> found;
        for (auto at =
                 std::ranges::lower_bound(copies, box.min.x, {}, [](const DrawnCopy& copy) { return copy.probe.x; });
             at != copies.end() && at->probe.x <= box.max.x; ++at)
            if (overlaps(box, Aabb{at->probe, at->probe})) found.push_back(*at);
        return found;
    }

    /// Each body's mesh becomes a section, between those of the bytes round it.
    Status compress_shapes(const CollisionChunk& chunk) const {
        using format_detail::ShapeRecord;
        format_detail::Arena arena(nullptr);
        DRFT_TRY_ASSIGN(const std::span<const ShapeRecord> stored,
                        format_detail::read_records<ShapeRecord>(chunk.payload, arena));
        std::vector<DrawnCopy> copies = sources_.scopes[0];
        std::ranges::stable_sort(copies, {}, [](const DrawnCopy& copy) { return copy.probe.x; });
        CollisionEncoder encoder(chunks_, sources_.reach);
        std::vector<ShapeRecord> shapes(stored.begin(), stored.end());
        std::vector<BitWriter> sections(shapes.size());
        std::vector<std::vector<std::uint32_t>> stand_ins(shapes.size());
        for (std::size_t i = 0; i < shapes.size(); ++i) {
            if (shapes[i].mesh.empty()) continue;
            DRFT_TRY_ASSIGN(const TriangleMesh mesh, TriangleMesh::open(std::as_bytes(shapes[i].mesh)));
            const DMat4 frame = i < sources_.shape_frames.size() ? sources_.shape_frames[i] : DMat4();
            DRFT_TRY_ASSIGN(
                const std::uint64_t size,
                encoder.write_plain(sections[i], mesh, frame,
                                    copies_within(transform_bounds(to_float(frame), mesh.bounds()), copies)));
            stand_ins[i].resize(size / 4);
            shapes[i].mesh = stand_ins[i];
        }
        DRFT_TRY_ASSIGN(const Array<std::byte> bare,
                        format_detail::encode_payload(std::span<const ShapeRecord>(shapes)));
        DRFT_TRY_ASSIGN(const std::span<const ShapeRecord> placed,
                        format_detail::read_records<ShapeRecord>(bare, arena));
        BitWriter out;
        const std::byte* done = bare.data();
        for (std::size_t i = 0; i < placed.size(); ++i) {
            const Bytes mesh = std::as_bytes(placed[i].mesh);
            if (mesh.empty()) continue;
            RecordEncoder({done, mesh.data()}).write(out, false);
            out.append(sections[i]);
            done = mesh.data() + mesh.size();
        }
        if (done != bare.end()) RecordEncoder({done, bare.end()}).write(out);
        return keep(chunk.place, out, bare.size(), encoder);
    }

    const CollisionSources& sources_;
    std::span<CompressedChunk> chunks_;
    std::vector<SharedPrototype> shared_;
    std::map<const std::byte*, std::uint32_t> shared_numbers_; ///< By their bytes.
};

} // namespace

Status compress_collision(BakeContext& context, std::span<const CollisionChunk> waiting,
                          const CollisionSources& sources, std::span<CompressedChunk> chunks) {
    return CollisionCompressor(sources, chunks).run(context, waiting);
}

} // namespace drft::bake_detail
