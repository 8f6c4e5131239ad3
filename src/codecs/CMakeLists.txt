drft_module(codecs RUNTIME)
