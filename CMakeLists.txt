cmake_minimum_required(VERSION 3.25)
project(tessera VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# Each folder is a target that may use only those above it. The two back ends do not use each other.
add_subdirectory(include)
add_subdirectory(core)
add_subdirectory(comm)
add_subdirectory(decomposition)
add_subdirectory(domain)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(src)
if(TARGET tessera)
  include(cmake/install.cmake)
endif()

option(TESSERA_TESTS "Build the tests" ON)
if(TESSERA_TESTS)
  include(cmake/testing.cmake)
  add_subdirectory(tests)
endif()

option(TESSERA_QUICK_BUILD "Compile the readers, the command line and the tests quickly rather than well" OFF)
if(TESSERA_QUICK_BUILD)
  include(cmake/quick_build.cmake)
endif()
