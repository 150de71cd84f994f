tessera_layer(options USES tessera_formats Boost::program_options)
