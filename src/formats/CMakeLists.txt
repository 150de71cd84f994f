tessera_layer(formats USES tessera_core ZLIB::ZLIB pugixml::pugixml ${CMAKE_DL_LIBS} EXCLUDE "/netcdf/module/")
target_include_directories(tessera_formats SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR})

# The program loads netCDF-C through this module. Installations and bundles put the library and all that it needs
# beside the module, where MPI and plug-ins do not see them. Only the older kind of run path, which
# --disable-new-dtags asks for, also applies to the libraries that those need in turn.
add_library(tessera_netcdf MODULE netcdf/module/module.cpp)
target_include_directories(tessera_netcdf PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tessera_netcdf SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR})
target_link_libraries(tessera_netcdf PRIVATE ${NETCDF_LIBRARY})
target_link_options(tessera_netcdf PRIVATE LINKER:--disable-new-dtags)
set_target_properties(tessera_netcdf PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tessera/netcdf BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
add_dependencies(tessera_formats tessera_netcdf)
