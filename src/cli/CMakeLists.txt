add_executable(tessera main.cpp results.cpp)
target_link_libraries(tessera PRIVATE tessera_engine nlohmann_json::nlohmann_json)
