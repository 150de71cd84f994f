find_package(GTest REQUIRED)

# tessera_test(NAME USES target...) builds the current folder's sources as the program test_NAME.
function(tessera_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE -O1)
  target_link_libraries(test_${name} PRIVATE ${test_USES} GTest::gmock GTest::gtest)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(REMOVE_ITEM suites ${CMAKE_CURRENT_LIST_FILE})
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
