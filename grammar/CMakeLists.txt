find_package(pegtl REQUIRED)
find_package(hwy REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(redoflow_grammar STATIC ${sources})
redoflow_expose(redoflow_grammar grammar)
# The rules are hundreds of tiny functions, which GCC otherwise stops inlining long before the hot ones.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(dml_reader.cpp PROPERTIES COMPILE_OPTIONS "--param=inline-unit-growth=400;--param=max-inline-insns-auto=120")
endif()
# DDL is rare, and its rules take long to optimise.
set_target_properties(redoflow_grammar PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP rules)
set_source_files_properties(ddl.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
set_source_files_properties(scan/kernel.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # It includes itself.
target_link_libraries(redoflow_grammar PRIVATE $<BUILD_INTERFACE:taocpp::pegtl> hwy::hwy)
