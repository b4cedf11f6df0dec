find_package(PkgConfig REQUIRED)
pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET rdkafka>=2.0)
redoflow_layer(rdkafka USES redoflow_model PkgConfig::RDKAFKA)
