find_package(LibArchive REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(QUEUE_INCLUDE_DIR readerwriterqueue/readerwriterqueue.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/pipeline/(sinks/database|sinks/common|.*kafka|clients/odbc|.*logminer)/[^/]*$") # Targets of their own.
add_library(redoflow_pipeline STATIC ${sources})
add_library(redoflow::pipeline ALIAS redoflow_pipeline)
redoflow_expose(redoflow_pipeline pipeline)
target_include_directories(redoflow_pipeline SYSTEM PRIVATE ${QUEUE_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_include_directories(redoflow_pipeline PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(redoflow_pipeline
  PUBLIC redoflow_parser fmt::fmt
  PRIVATE simdjson::simdjson TBB::tbb Threads::Threads ZLIB::ZLIB LibArchive::LibArchive PkgConfig::RE2 PkgConfig::ZSTD)

# A group is linked whole. With one for each folder, and the graph apart, the C library gets the readers alone.
set_target_properties(redoflow_pipeline PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  string(REGEX REPLACE "^.*/([a-z]+)/[^/]+$" "\\1" folder ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_source_files_properties(engine/encode_stage.cpp engine/run.cpp engine/write_stage.cpp PROPERTIES UNITY_GROUP graph)
# These two need libarchive, which the C library and the jar do without.
set_source_files_properties(sources/oracle/dump/archive_stream.cpp sources/oracle/dump/file_source.cpp PROPERTIES UNITY_GROUP archives)

# oneTBB 2021.8 frees a task through a downcast after destroying it, inside its own header.
if(REDOFLOW_SANITIZE MATCHES undefined)
  set_source_files_properties(engine/run.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
# ThreadSanitizer cannot follow a task through oneTBB's library, so it is kept out of oneTBB's headers too, and
# the graph's edges are declared: see handover.hpp. The stages themselves are in other files.
if(REDOFLOW_SANITIZE MATCHES thread)
  set_source_files_properties(engine/run.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS REDOFLOW_THREAD_SANITIZER)
endif()
