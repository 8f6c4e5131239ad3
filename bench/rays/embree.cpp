#include "subject.hpp"

#include <embree3/rtcore.h>

#include <cstring>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace drft::bench {
namespace {

/// Flushes denormals while it lives, as Embree's manual asks.
class FlushedDenormals {
#ifdef __x86_64__
public:
    FlushedDenormals() { _mm_setcsr(before_ | 0x8040); }
    ~FlushedDenormals() { _mm_setcsr(before_); }

private:
    unsigned before_ = _mm_getcsr();
#endif
};

class Embree final : public Subject {
public:
    explicit Embree(const scenes::Triangles& mesh) {
        [[maybe_unused]] const FlushedDenormals flushed;
        RTCGeometry geometry = rtcNewGeometry(device(), RTC_GEOMETRY_TYPE_TRIANGLE);
        const auto copy = [&](RTCBufferType type, RTCFormat format, const void* from, std::size_t count) {
            std::memcpy(rtcSetNewGeometryBuffer(geometry, type, 0, format, 12, count), from, 12 * count);
        };
        copy(RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, mesh.positions.data(), mesh.positions.size());
        copy(RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, mesh.indices.data(), mesh.indices.size() / 3);
        rtcCommitGeometry(geometry);
        rtcAttachGeometry(scene_, geometry);
        rtcReleaseGeometry(geometry);

        // Queries do not read the buffers above, so they are not counted.
        const auto count = [](void* total, ssize_t change, bool) {
            *static_cast<ssize_t*>(total) += change;
            return true;
        };
        rtcSetDeviceMemoryMonitorFunction(device(), count, &bytes_);
        rtcCommitScene(scene_);
        rtcSetDeviceMemoryMonitorFunction(device(), nullptr, nullptr);
    }
    ~Embree() override { rtcReleaseScene(scene_); }

    std::size_t bytes() const override { return static_cast<std::size_t>(bytes_); }

    Tally cast_rays(std::span<const Cast> rays) const override {
        [[maybe_unused]] const FlushedDenormals flushed;
        RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        Tally tally;
        for (const Cast& ray : rays) {
            RTCRayHit query;
            prepare(query, ray);
            rtcIntersect1(scene_, &context, &query);
            if (query.hit.geomID != RTC_INVALID_GEOMETRY_ID) tally.add(query.ray.tfar);
        }
        return tally;
    }

    Tally cast_batches(std::span<const Cast> rays) const override {
        [[maybe_unused]] const FlushedDenormals flushed;
        RTCIntersectContext context;
        rtcInitIntersectContext(&context);
        std::vector<RTCRayHit> queries(batch_size);
        Tally tally;
        for (std::size_t first = 0; first < rays.size(); first += batch_size) {
            const std::size_t count = std::min(batch_size, rays.size() - first);
            for (std::size_t i = 0; i < count; ++i) prepare(queries[i], rays[first + i]);
            rtcIntersect1M(scene_, &context, queries.data(), static_cast<unsigned>(count), sizeof(RTCRayHit));
            for (const RTCRayHit& query : std::span(queries).first(count))
                if (query.hit.geomID != RTC_INVALID_GEOMETRY_ID) tally.add(query.ray.tfar);
        }
        return tally;
    }

    Tally sweep_capsules(std::span<const Cast>) const override { return {}; }

private:
    static void prepare(RTCRayHit& query, const Cast& ray) {
        const auto& [from, way] = ray;
        query.ray = {from.x, from.y, from.z, 0, way.x, way.y, way.z, 0, ray_range, ~0U, 0, 0};
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
    }

    static RTCDevice device() {
        static RTCDevice one_thread = rtcNewDevice("threads=1");
        return one_thread;
    }

    RTCScene scene_ = rtcNewScene(device());
    ssize_t bytes_ = 0;
};

} // namespace

std::unique_ptr<Subject> build_embree(const scenes::Triangles& mesh) {
    return std::make_unique<Embree>(mesh);
}

} // namespace drft::bench
