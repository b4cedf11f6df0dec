# Each folder is a target, and can include only the folders that it uses. The connectors that are modules are listed
# in the top-level file, since the Python package builds without them.
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
foreach(folder base model engine formats sources/oracle/redo sources/oracle/dump sinks/common sinks/file sinks/in_process
               connectors api)
  add_subdirectory(${folder})
endforeach()
