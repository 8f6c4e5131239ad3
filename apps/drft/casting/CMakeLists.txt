drft_commands(LINKS drft::world)
