find_package(GTest REQUIRED)

# tessera_test(NAME [RANKS count...] USES target...) builds the current folder's sources as the program test_NAME.
# With RANKS it gets the main of tests/support, and runs under mpirun as NAME_npCOUNT for each count.
function(tessera_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "USES;RANKS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  if(test_RANKS)
    list(PREPEND test_USES tessera_test_support)
  else()
    add_test(NAME ${name} COMMAND test_${name})
  endif()
  target_link_libraries(test_${name} PRIVATE ${test_USES} GTest::gmock GTest::gtest)
  foreach(ranks IN LISTS test_RANKS)
    add_test(NAME ${name}_np${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_${name}>)
    set_tests_properties(${name}_np${ranks} PROPERTIES TIMEOUT 600 ENVIRONMENT "${TESSERA_MPI_TEST_ENVIRONMENT}")
  endforeach()
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
