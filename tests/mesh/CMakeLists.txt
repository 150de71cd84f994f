tessera_test(mesh RANKS 1 2 3 4 USES tessera_cpu tessera_gpu tessera_transport_rig)
target_compile_options(test_mesh PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O2>)  # it instantiates the solvers
if(TESSERA_CUDA)
  target_sources(test_mesh PRIVATE device_solver.cu)
endif()
