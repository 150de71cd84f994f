# For machines that build once to run the tests. What is under src/ and tests/ does little of the arithmetic, and
# compiles in half the time with light optimisation and a precompiled header.

set(cold_options "$<$<COMPILE_LANGUAGE:CXX>:-Og;-fopenmp;-Wno-error=invalid-pch>")
set(common_headers <algorithm> <array> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <memory> <numeric>
  <optional> <ranges> <set> <span> <string> <unordered_map> <vector> <fmt/format.h>)
set(empty_source ${PROJECT_BINARY_DIR}/empty.cpp)
file(CONFIGURE OUTPUT ${empty_source} CONTENT "")

function(tessera_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 precompile "" "" "HEADERS;USES")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${empty_source})
  target_compile_options(${name} PRIVATE "${cold_options}")
  target_link_libraries(${name} PRIVATE fmt::fmt ${precompile_USES})
  target_precompile_headers(${name} PRIVATE ${common_headers} ${precompile_HEADERS})
endfunction()

# Applies to the targets in and below `folder`, except those that ask for full optimisation.
function(tessera_compile_quickly folder precompiled)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(options ${target} COMPILE_OPTIONS)
    if(type MATCHES "STATIC_LIBRARY|EXECUTABLE" AND NOT options MATCHES "-O[23]")
      target_compile_options(${target} PRIVATE "${cold_options}")
      target_precompile_headers(${target} REUSE_FROM ${precompiled})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    tessera_compile_quickly(${child} ${precompiled})
  endforeach()
endfunction()

tessera_precompile(program_headers)
tessera_compile_quickly(${PROJECT_SOURCE_DIR}/src program_headers)
if(TESSERA_TESTS)
  find_package(GTest REQUIRED)
  tessera_precompile(test_headers HEADERS <random> <gmock/gmock.h> <gtest/gtest.h> USES GTest::gmock GTest::gtest)
  tessera_compile_quickly(${PROJECT_SOURCE_DIR}/tests test_headers)
endif()
