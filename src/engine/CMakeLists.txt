tessera_layer(engine USES tessera_formats tessera_cpu tessera_gpu OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
