// The module through which the program loads netCDF-C; see src/formats/netcdf/library.hpp.
#include "src/formats/netcdf/functions.hpp"

extern "C" const tessera::netcdf::Functions tessera_netcdf_functions{};
