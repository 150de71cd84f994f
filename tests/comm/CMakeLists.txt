tessera_test(comm RANKS 1 2 3 4 USES tessera_comm)

function(comm_script_test name script)
  add_test(NAME comm_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:test_comm> ${ARGN})
  set_tests_properties(comm_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${TESSERA_MPI_TEST_ENVIRONMENT}")
endfunction()

comm_script_test(launch launch.sh)
comm_script_test(faults_host faults.sh host_mpi host_nodes host_p2p)
if(TESSERA_CUDA)
  target_sources(test_comm PRIVATE device_runner.cu)
  comm_script_test(faults_device faults.sh device_mpi device_p2p device_nodes device_nccl)
endif()
