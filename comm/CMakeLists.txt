tessera_layer(comm USES tessera_core MPI::MPI_CXX)
