find_package(roaring REQUIRED)
find_package(ZLIB REQUIRED)
redoflow_layer(lake_data USES redoflow_tabular redoflow_http redoflow_arrow roaring::roaring ZLIB::ZLIB)
# In so large a unit, GCC would otherwise stop inlining the small functions that handle each cell.
target_compile_options(redoflow_lake_data PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
