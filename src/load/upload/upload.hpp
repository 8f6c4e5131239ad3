#pragma once

#include "load/residency/resident_set.hpp"
#include "load/residency/resource.hpp"
#include "load/upload/transfers.hpp"

// A decoded resource's way into the back end and the resident set, and out again. Both are for the frame's thread.

namespace drft::load_detail {

/// Call it whenever `transfers` is empty. It makes the resource's next objects and queues their contents or, when all
/// have been sent, publishes them together and returns true. An image alone is published a texture at a time.
Result<bool> advance_upload(Resource& resource, const ResidencyContext& context, ResidentSet& set,
                            Transfers& transfers);

/// Destroys the objects that it has not published and, if it is evictable, those that it has.
void withdraw(Resource& resource, const ResidencyContext& context, ResidentSet& set);

} // namespace drft::load_detail
