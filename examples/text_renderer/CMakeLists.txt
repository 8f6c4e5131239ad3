drft_program(text_renderer LINKS drft::load)

if(TARGET drft)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/two.obj "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nusemtl a\nf 1 2 3\nusemtl b\nf 2 4 3\n")
    add_test(NAME example.text_renderer
             COMMAND sh -c "\"$0\" bake two.obj && \"$1\" two.drft" $<TARGET_FILE:drft> $<TARGET_FILE:text_renderer>)
    set_tests_properties(example.text_renderer PROPERTIES PASS_REGULAR_EXPRESSION "[*] +[*]\n.* became 1 draws")
endif()
