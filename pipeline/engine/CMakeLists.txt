find_package(TBB REQUIRED)
find_path(QUEUE_INCLUDE_DIR readerwriterqueue/readerwriterqueue.h REQUIRED)
redoflow_layer(engine USES redoflow_model LINKS TBB::tbb)
target_include_directories(redoflow_engine SYSTEM PRIVATE ${QUEUE_INCLUDE_DIR})

# oneTBB 2021.8 frees a task through a downcast after destroying it, inside its own header.
if(REDOFLOW_SANITIZE MATCHES undefined)
  set_source_files_properties(run.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
endif()
# ThreadSanitizer cannot follow a task through oneTBB's library, so it is kept out of oneTBB's headers too, and
# the graph's edges are declared: see race_hints.hpp. The stages themselves are in other files.
if(REDOFLOW_SANITIZE MATCHES thread)
  set_source_files_properties(run.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS REDOFLOW_THREAD_SANITIZER)
endif()
