tessera_layer(cli USES tessera_engine Boost::program_options nlohmann_json::nlohmann_json EXCLUDE "/main\\.cpp$")
set_source_files_properties(build_info.cpp PROPERTIES COMPILE_DEFINITIONS
  "TESSERA_VERSION=\"${PROJECT_VERSION}\";TESSERA_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\";TESSERA_CUDA_VERSION=\"${CMAKE_CUDA_COMPILER_VERSION}\"")

add_executable(tessera main.cpp)
target_link_libraries(tessera PRIVATE tessera_cli)
