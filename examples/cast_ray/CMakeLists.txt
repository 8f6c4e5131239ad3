# tests/apps/cli runs it.
drft_program(example_cast_ray LINKS drft::world)
