tessera_layer(options USES tessera_settings_files Boost::program_options)
