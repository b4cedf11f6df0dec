find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
redoflow_layer(tabular USES redoflow_formats redoflow_sinks_common LINKS PkgConfig::RE2)
