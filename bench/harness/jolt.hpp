#pragma once

namespace drft::bench {

/// Sets up Jolt's allocator and type registry, once. Call it before anything of Jolt's is made.
void start_jolt();

} // namespace drft::bench
