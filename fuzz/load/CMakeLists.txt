drft_fuzzer(loader LINKS drft::load SEEDS conformance/cases)
