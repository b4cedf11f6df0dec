add_subdirectory(investigate)
add_subdirectory(bindings/c c)
if(NOT REDOFLOW_SANITIZE) # A JVM cannot load sanitized code.
  add_subdirectory(bindings/java java)
endif()
include(packaging/cmake/install.cmake)
include(packaging/cmake/deb.cmake)
