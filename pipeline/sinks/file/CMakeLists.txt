find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
redoflow_layer(file_sink USES redoflow_formats LINKS ZLIB::ZLIB PkgConfig::ZSTD)
