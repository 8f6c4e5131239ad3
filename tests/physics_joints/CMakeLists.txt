drft_test(physics_joints USES physics)
