find_package(CURL 7.87 REQUIRED)
redoflow_layer(http USES redoflow_base LINKS CURL::libcurl)
