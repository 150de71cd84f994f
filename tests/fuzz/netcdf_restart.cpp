// Seeds: data/amber/netcdf/*
#include "src/formats/amber/restart.hpp"
#include "tests/fuzz/target.hpp"

void tessera::fuzz(const Source& source) { parse_netcdf_restart(source); }
