drft_commands(LINKS drft::bake)
