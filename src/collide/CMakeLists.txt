drft_module(collide RUNTIME USES base)
