drft_commands(LINKS drft::render drft::load_http drft::codecs)
