drft_commands(LINKS drft::format drft::collide)
