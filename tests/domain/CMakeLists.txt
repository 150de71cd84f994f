tessera_test(domain RANKS 1 2 3 5 USES tessera_cpu tessera_gpu tessera_transport_rig)

foreach(ranks IN ITEMS 4 7)
  add_test(NAME balance_np${ranks}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_domain> --gtest_filter=Balance.*)
  set_tests_properties(balance_np${ranks} PROPERTIES TIMEOUT 600 ENVIRONMENT "${TESSERA_MPI_TEST_ENVIRONMENT}")
endforeach()
