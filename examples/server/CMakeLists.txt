# tests/apps/cli runs it.
if(TARGET drft::load_http)
    drft_program(example_server LINKS drft::world drft::load_http)
endif()
