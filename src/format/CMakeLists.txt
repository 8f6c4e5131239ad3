drft_module(format RUNTIME USES base)
