# The client API, which is also all of the CMake package: find_package(tessera) gives the target tessera::client.
add_library(tessera_client INTERFACE)
add_library(tessera::client ALIAS tessera_client)
set_target_properties(tessera_client PROPERTIES EXPORT_NAME client)
target_sources(tessera_client INTERFACE FILE_SET HEADERS FILES tessera/client.h)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(tesseraConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(TARGETS tessera_client EXPORT tessera FILE_SET HEADERS DESTINATION include COMPONENT api
  INCLUDES DESTINATION include)
install(EXPORT tessera FILE tesseraConfig.cmake NAMESPACE tessera:: DESTINATION share/cmake/tessera COMPONENT api)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tesseraConfigVersion.cmake DESTINATION share/cmake/tessera COMPONENT api)
