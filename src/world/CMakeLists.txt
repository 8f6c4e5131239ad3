drft_module(world RUNTIME USES format collide)
