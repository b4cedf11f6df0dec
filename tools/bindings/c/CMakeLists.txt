# The objects go into the Java library too. Of the pipeline they use only the reader of dictionary files.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(redoflow_c_objects OBJECT ${sources})
redoflow_expose(redoflow_c_objects tools)
target_include_directories(redoflow_c_objects PUBLIC include)
target_link_libraries(redoflow_c_objects PUBLIC redoflow_oracle_dump)
set_source_files_properties(redoflow.cpp PROPERTIES COMPILE_DEFINITIONS REDOFLOW_VERSION="${PROJECT_VERSION}")

# Puts the C interface into a shared library that exports only what this folder's exports.map names.
function(redoflow_link_c_interface target)
  set(map ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_libraries(${target} PRIVATE redoflow_c_objects)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map} LINKER:--as-needed)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
  if(NOT REDOFLOW_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

add_library(redoflow_c SHARED)
add_library(redoflow::c ALIAS redoflow_c)
redoflow_link_c_interface(redoflow_c)
target_include_directories(redoflow_c INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_target_properties(redoflow_c PROPERTIES OUTPUT_NAME redoflow VERSION ${PROJECT_VERSION} SOVERSION 0)
