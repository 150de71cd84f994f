tessera_test(context RANKS 1 2 4 USES tessera_engine)
