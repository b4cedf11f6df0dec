pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
redoflow_layer(model USES redoflow_base LINKS PkgConfig::ISAL PkgConfig::RE2 ZLIB::ZLIB)
target_include_directories(redoflow_model PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/pipeline/include>)
