tessera_layer(engine USES tessera_options tessera_cpu tessera_gpu OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(runtime/build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "TESSERA_VERSION=\"${PROJECT_VERSION}\";TESSERA_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\";TESSERA_CUDA_VERSION=\"${CMAKE_CUDA_COMPILER_VERSION}\"")
