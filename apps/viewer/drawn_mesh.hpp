#pragma once

#include <drft/render/renderer.hpp>

#include <memory>

namespace drft::viewer {

inline constexpr Material plain_material = {.color = {1, 1, 1}, .roughness = 0.5F};

/// A mesh of the viewer's own, in the renderer's buffers.
class DrawnMesh {
public:
    /// The renderer and the material must outlive the result.
    static Result<std::unique_ptr<DrawnMesh>> upload(Renderer& renderer, const Result<OwnedMesh>& built,
                                                     const Material& material = plain_material);
    DrawnMesh(const DrawnMesh&) = delete;
    ~DrawnMesh();

    /// As many of each as it has.
    Status move_vertices(std::span<const Vec3> positions, std::span<const Vec3> normals);
    /// A palette must last until the frame is rendered. `reach` is how much further its vertices may then be.
    void draw(const Pose& pose, std::span<const Mat4> palette = {}, float reach = 0) const;

private:
    explicit DrawnMesh(Renderer& renderer) : renderer_(renderer) {}
    Status write(Attribute attribute, Bytes bytes);

    Renderer& renderer_;
    Part part_;
};

} // namespace drft::viewer
