drft_module(physics RUNTIME USES collide)
