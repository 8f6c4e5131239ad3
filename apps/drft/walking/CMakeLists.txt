drft_commands(LINKS drft::world drft::physics drft::load_http)
