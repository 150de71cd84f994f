tessera_layer(decomposition USES tessera_comm)
