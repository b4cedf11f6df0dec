find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED) # CLI11's own reader knows only part of TOML, and misreads the rest.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp cli/investigate/*.cpp)
add_executable(redoflow ${sources})
redoflow_expose(redoflow tools)
target_link_libraries(redoflow
  PRIVATE redoflow_pipeline redoflow_harness CLI11::CLI11 PkgConfig::RE2 tomlplusplus::tomlplusplus)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS REDOFLOW_VERSION="${PROJECT_VERSION}")
# Reading options is not worth the optimiser's time.
target_compile_options(redoflow PRIVATE $<$<CONFIG:Release>:-O1>)
redoflow_use_mimalloc(redoflow)
if(REDOFLOW_KAFKA)
  target_sources(redoflow PRIVATE cli/kafka/kafka_options.cpp)
  target_link_libraries(redoflow PRIVATE redoflow_kafka)
  set_property(SOURCE cli/shared_options.cpp APPEND PROPERTY COMPILE_DEFINITIONS REDOFLOW_KAFKA)
endif()
if(REDOFLOW_ODBC)
  file(GLOB sources CONFIGURE_DEPENDS cli/capture/*.cpp)
  target_sources(redoflow PRIVATE ${sources})
  target_link_libraries(redoflow PRIVATE redoflow_capture)
  set_property(SOURCE cli/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS REDOFLOW_ODBC)
endif()
if(REDOFLOW_ODBC AND REDOFLOW_METRICS)
  # Its CMake package would demand libcurl too, for pushing.
  find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
  find_library(PROMETHEUS_PULL prometheus-cpp-pull REQUIRED)
  find_path(PROMETHEUS_INCLUDE_DIR prometheus/exposer.h REQUIRED)
  target_link_libraries(redoflow PRIVATE ${PROMETHEUS_PULL} ${PROMETHEUS_CORE})
  target_include_directories(redoflow SYSTEM PRIVATE ${PROMETHEUS_INCLUDE_DIR})
  set_source_files_properties(cli/capture/metrics.cpp PROPERTIES COMPILE_DEFINITIONS REDOFLOW_METRICS)
endif()

add_subdirectory(../pipeline/sink/database database)
target_link_libraries(redoflow PRIVATE redoflow_database)

add_subdirectory(c)
if(NOT REDOFLOW_SANITIZE) # A JVM cannot load sanitized code.
  add_subdirectory(java)
endif()
include(cmake/install.cmake)
include(cmake/deb.cmake)
