drft_test(bake USES bake world render RUNS drft)
