tessera_test(decomposition RANKS 1 2 3 5 USES tessera_cpu tessera_gpu tessera_transport_rig)
if(TESSERA_CUDA)
  target_sources(test_decomposition PRIVATE device_bench.cu)
endif()
