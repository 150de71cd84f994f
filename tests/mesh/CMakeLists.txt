tessera_test(mesh RANKS 1 2 3 4 USES tessera_cpu tessera_gpu)
if(TESSERA_CUDA)
  target_sources(test_mesh PRIVATE device_solver.cu)
endif()
