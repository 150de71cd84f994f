add_library(tessera_transport_rig STATIC rig/rig.cpp)
target_link_libraries(tessera_transport_rig PUBLIC tessera_test_support)
if(TESSERA_CUDA)
  target_sources(tessera_transport_rig PRIVATE rig/device_runner.cu)
endif()

tessera_test(comm RANKS 1 2 3 4 USES tessera_transport_rig)

add_executable(comm_faults faults/fault_test.cpp)
target_link_libraries(comm_faults PRIVATE tessera_transport_rig)

function(comm_script_test name script program)
  add_test(NAME comm_${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(comm_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${TESSERA_MPI_TEST_ENVIRONMENT}")
endfunction()

comm_script_test(launch launch.sh test_comm)
comm_script_test(waits faults/waits.sh comm_faults)
comm_script_test(faults_host faults/judge.sh comm_faults host_mpi host_nodes host_p2p)
if(TESSERA_CUDA)
  comm_script_test(faults_device faults/judge.sh comm_faults device_mpi device_p2p device_nodes device_nccl)
endif()
