# Two clients, built apart from tessera:
#
#   cmake -S examples/clients -B clients -DCMAKE_PREFIX_PATH=WHERE_TESSERA_IS_INSTALLED
#   cmake --build clients
cmake_minimum_required(VERSION 3.25)
project(tessera_example_clients LANGUAGES C)

find_package(tessera REQUIRED)

add_library(ratchet MODULE ratchet.c)
target_link_libraries(ratchet PRIVATE tessera::client m)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_library(sphere MODULE sphere.cu)
  target_link_libraries(sphere PRIVATE tessera::client)
endif()
