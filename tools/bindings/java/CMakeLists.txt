# The target redoflow_jar exists where a JDK and Maven do. Only the tests need it, so only they build it unasked.
if(REDOFLOW_TESTS)
  set(need REQUIRED)
  set(in_all ALL)
endif()
find_package(JNI QUIET ${need} COMPONENTS JVM)
find_program(MAVEN mvn ${need})
if(NOT JNI_FOUND OR NOT MAVEN)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(redoflow_jni MODULE EXCLUDE_FROM_ALL ${sources})
redoflow_link_c_interface(redoflow_jni)
target_include_directories(redoflow_jni SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
# It finds its libraries beside itself. An RPATH, unlike a RUNPATH, also serves what those need in turn.
target_link_options(redoflow_jni PRIVATE LINKER:--disable-new-dtags $<$<CONFIG:Release>:LINKER:--strip-all>)
set_target_properties(redoflow_jni PROPERTIES BUILD_RPATH $ORIGIN)

string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR}) # As Java's os.arch.
set(jar ${CMAKE_CURRENT_BINARY_DIR}/maven/redoflow.jar)
file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS src/*.java)
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E rm -rf maven/classes ${jar}
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:redoflow_jni> -DARCHITECTURE=${architecture}
          -DLICENSE=${PROJECT_SOURCE_DIR}/LICENSE -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/resources
          -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle_libraries.cmake
  COMMAND ${MAVEN} --quiet --batch-mode --file ${CMAKE_CURRENT_SOURCE_DIR}/pom.xml
          -Dredoflow.build=${CMAKE_CURRENT_BINARY_DIR} resources:resources compiler:compile jar:jar
  DEPENDS redoflow_jni ${java_sources} pom.xml bundle_libraries.cmake
  COMMENT "Building redoflow.jar"
  VERBATIM)
add_custom_target(redoflow_jar ${in_all} DEPENDS ${jar})
install(FILES ${jar} DESTINATION ${CMAKE_INSTALL_DATADIR}/java COMPONENT java EXCLUDE_FROM_ALL)
