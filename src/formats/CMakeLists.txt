tessera_layer(formats USES tessera_core ZLIB::ZLIB pugixml::pugixml)
