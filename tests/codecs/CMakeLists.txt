drft_test(codecs USES codecs)
