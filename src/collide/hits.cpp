#include <drft/collide/hits.hpp>

static_assert(sizeof(drft::ContactPoint) == 20, "contact points are hashed and saved without padding");
