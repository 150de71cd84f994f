tessera_test(comm RANKS 1 2 3 4 USES tessera_comm)
