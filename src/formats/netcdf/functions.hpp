// The functions of netCDF-C that the program uses.
#pragma once

#include <netcdf.h>
#include <netcdf_mem.h>

namespace tessera::netcdf {

/// Only the module in module/ links to netCDF-C, and it exports one of these as `tessera_netcdf_functions`.
struct Functions {
  decltype(&nc_strerror) strerror = nc_strerror;
  decltype(&nc_open) open = nc_open;
  decltype(&nc_open_mem) open_mem = nc_open_mem;
  decltype(&nc_create_mem) create_mem = nc_create_mem;
  decltype(&nc_close) close = nc_close;
  decltype(&nc_close_memio) close_memio = nc_close_memio;
  decltype(&nc_sync) sync = nc_sync;
  decltype(&nc_set_fill) set_fill = nc_set_fill;
  decltype(&nc_def_dim) def_dim = nc_def_dim;
  decltype(&nc_def_var) def_var = nc_def_var;
  decltype(&nc_enddef) enddef = nc_enddef;
  decltype(&nc_inq_unlimdim) inq_unlimdim = nc_inq_unlimdim;
  decltype(&nc_inq_dimlen) inq_dimlen = nc_inq_dimlen;
  decltype(&nc_inq_varid) inq_varid = nc_inq_varid;
  decltype(&nc_inq_var) inq_var = nc_inq_var;
  decltype(&nc_inq_att) inq_att = nc_inq_att;
  decltype(&nc_get_att_text) get_att_text = nc_get_att_text;
  decltype(&nc_get_att_string) get_att_string = nc_get_att_string;
  decltype(&nc_free_string) free_string = nc_free_string;
  decltype(&nc_get_att_double) get_att_double = nc_get_att_double;
  decltype(&nc_get_var_double) get_var_double = nc_get_var_double;
  decltype(&nc_put_att_text) put_att_text = nc_put_att_text;
  decltype(&nc_put_var_text) put_var_text = nc_put_var_text;
  decltype(&nc_put_vara) put_vara = nc_put_vara;
  decltype(&nc_put_att_double) put_att_double = nc_put_att_double;
  decltype(&nc_get_vara_double) get_vara_double = nc_get_vara_double;
};

}  // namespace tessera::netcdf
