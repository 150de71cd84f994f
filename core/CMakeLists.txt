tessera_layer(core USES fmt::fmt)
