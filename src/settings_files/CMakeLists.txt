tessera_layer(settings_files USES tessera_formats ${TCL_LIBRARY})
target_include_directories(tessera_settings_files SYSTEM PRIVATE ${TCL_INCLUDE_DIR})
