cmake_minimum_required(VERSION 3.25)
project(redoflow VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Turns Oracle LogMiner's SQL_REDO into typed change records")

option(REDOFLOW_TESTS "Build the tests and the benchmarks" OFF)
option(REDOFLOW_KAFKA "Let the executable write to Kafka and read from it" ON)
option(REDOFLOW_ODBC "Let the executable capture from a running Oracle" ON)
option(REDOFLOW_METRICS "Let capture serve Prometheus metrics" ON)
option(REDOFLOW_WERROR "Treat compiler warnings as errors" OFF)
set(REDOFLOW_PROFILE "" CACHE STRING "With GCC, record or use a profile, as tools/package does")
set(REDOFLOW_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

include(GNUInstallDirs)
include(tools/packaging/cmake/settings.cmake)

add_subdirectory(tools/cli) # First, since Ninja goes in this order, and would otherwise end with one core on this long unit.
add_subdirectory(grammar)
add_subdirectory(parser)
add_subdirectory(pipeline)

# The modules.
add_subdirectory(pipeline/sinks/common/tables)
add_subdirectory(pipeline/sinks/database)
add_subdirectory(pipeline/sources/oracle/export)
if(REDOFLOW_KAFKA)
  add_subdirectory(pipeline/clients/rdkafka)
  add_subdirectory(pipeline/sinks/kafka)
  add_subdirectory(pipeline/sources/kafka)
endif()
if(REDOFLOW_ODBC)
  add_subdirectory(pipeline/clients/odbc)
  add_subdirectory(pipeline/sources/oracle/logminer)
endif()
if(REDOFLOW_ODBC AND REDOFLOW_METRICS)
  add_subdirectory(tools/metrics)
endif()

add_subdirectory(bench)
add_subdirectory(tools)

if(REDOFLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(REDOFLOW_TESTS OR REDOFLOW_SANITIZE MATCHES fuzzer)
  add_subdirectory(tests/fuzz)
endif()
