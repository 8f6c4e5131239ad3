drft_test(character_levels USES physics import RUNS drft)
