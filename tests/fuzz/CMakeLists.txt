# One libFuzzer program for each fuzz_*.cpp. Other presets only learn how to compile them, for the linter.
find_package(LibArchive REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

# The pipeline's readers without its graph, which would double the time to build.
set(pipeline ${PROJECT_SOURCE_DIR}/pipeline)
file(GLOB readers CONFIGURE_DEPENDS ${pipeline}/base/*.cpp ${pipeline}/model/*.cpp ${pipeline}/engine/*/*.cpp
     ${pipeline}/sources/oracle/redo/*.cpp ${pipeline}/sources/oracle/dump/*.cpp)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.cpp)
if(NOT REDOFLOW_SANITIZE MATCHES fuzzer)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${targets} file_checks.cpp)
  redoflow_expose(fuzz_sources tests)
  target_link_libraries(fuzz_sources PRIVATE redoflow_pipeline simdjson::simdjson)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(READER_LIBRARIES REQUIRED IMPORTED_TARGET re2 libzstd)
add_library(fuzzed_readers STATIC ${readers} file_checks.cpp ../pipeline/simulated_disk.cpp)
redoflow_expose(fuzzed_readers pipeline)
redoflow_expose(fuzzed_readers tests)
target_include_directories(fuzzed_readers PUBLIC ${pipeline}/include)
target_link_libraries(fuzzed_readers PUBLIC redoflow_parser fmt::fmt simdjson::simdjson ZLIB::ZLIB
  LibArchive::LibArchive PkgConfig::READER_LIBRARIES)

add_custom_target(fuzzers)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  redoflow_expose(${name} tests)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  if(name MATCHES "^fuzz_(statement|ddl)$")
    target_link_libraries(${name} PRIVATE redoflow_parser fmt::fmt)
  else()
    target_link_libraries(${name} PRIVATE fuzzed_readers)
  endif()
  add_dependencies(fuzzers ${name})
endforeach()
