if(TESSERA_CUDA)
  tessera_layer(comm USES tessera_core MPI::MPI_CXX Threads::Threads CUDA::cudart_static ${CMAKE_DL_LIBS}
                EXCLUDE "/without_cuda\\.cpp$")
else()
  tessera_layer(comm USES tessera_core MPI::MPI_CXX Threads::Threads EXCLUDE "/comm/cuda/")
endif()
