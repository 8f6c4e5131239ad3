drft_commands(LINKS drft::format)
