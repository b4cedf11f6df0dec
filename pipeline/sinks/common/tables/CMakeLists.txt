find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
redoflow_layer(tabular USES redoflow_formats redoflow_sinks_common LINKS PkgConfig::RE2)
# In so large a unit, GCC would otherwise stop inlining the small functions that handle each cell.
target_compile_options(redoflow_tabular PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
