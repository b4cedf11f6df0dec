redoflow_layer(file_sink USES redoflow_formats LINKS ZLIB::ZLIB PkgConfig::ZSTD)
