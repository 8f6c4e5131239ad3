#include <drft/render/renderer.hpp>

#define EGL_NO_X11
#include <epoxy/egl.h>

namespace drft {

/// The display is left initialised: it is one for the whole process, and another context may be using it.
struct OffscreenContext::State {
    State() = default;
    State(const State&) = delete;
    ~State() {
        if (context == EGL_NO_CONTEXT) return;
        if (eglGetCurrentContext() == context) eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglDestroyContext(display, context);
    }

    bool open(EGLDisplay candidate) {
        constexpr EGLint wanted[] = {
            EGL_CONTEXT_MAJOR_VERSION,           3,       EGL_CONTEXT_MINOR_VERSION, 3, EGL_CONTEXT_OPENGL_PROFILE_MASK,
            EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
        display = candidate;
        if (display == EGL_NO_DISPLAY || !eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API))
            return false;
        context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted);
        if (context == EGL_NO_CONTEXT) return false;
        if (eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) return true;
        eglDestroyContext(display, std::exchange(context, EGL_NO_CONTEXT));
        return false;
    }

    EGLDisplay display = EGL_NO_DISPLAY;
    EGLContext context = EGL_NO_CONTEXT;
};

Result<OffscreenContext> OffscreenContext::create() {
    OffscreenContext made;
    made.state_ = Owned<State>::make(nullptr);
    if (!made.state_) return out_of_memory("an OpenGL context");
    const auto has = [](const char* extension) {
        return epoxy_has_egl() && epoxy_has_egl_extension(EGL_NO_DISPLAY, extension);
    };
    if (has("EGL_MESA_platform_surfaceless") &&
        made.state_->open(eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr)))
        return made;
    if (has("EGL_EXT_platform_device") && has("EGL_EXT_device_base")) {
        EGLDeviceEXT devices[8];
        EGLint count = 0;
        eglQueryDevicesEXT(8, devices, &count);
        for (EGLint i = 0; i < count; ++i)
            if (made.state_->open(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr))) return made;
    }
    return Error(ErrorCode::unsupported,
                 "no EGL driver offers OpenGL 3.3; on Debian, install libegl1, libegl-mesa0 and libgl1-mesa-dri");
}

} // namespace drft
