drft_test(viewer USES format RUNS drft drft-view)
