find_package(nlohmann_json REQUIRED)
redoflow_layer(lake_tables USES redoflow_lake_data nlohmann_json::nlohmann_json)
redoflow_cold(redoflow_lake_tables -O1)
