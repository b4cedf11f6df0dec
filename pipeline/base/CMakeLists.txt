find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
redoflow_layer(base USES redoflow_parser fmt::fmt LINKS simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(redoflow_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
