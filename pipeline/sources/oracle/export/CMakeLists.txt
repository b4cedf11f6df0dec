find_package(nlohmann_json REQUIRED)
redoflow_module(export USES redoflow_oracle_dump nlohmann_json::nlohmann_json)
