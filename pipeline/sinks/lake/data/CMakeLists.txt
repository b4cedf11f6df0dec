find_package(roaring REQUIRED)
find_package(ZLIB REQUIRED)
redoflow_layer(lake_data USES redoflow_tabular redoflow_http redoflow_arrow roaring::roaring ZLIB::ZLIB)
