find_package(ODBC REQUIRED)
redoflow_layer(odbc USES redoflow_model LINKS ODBC::ODBC)
