find_package(GTest REQUIRED)
find_package(pegtl REQUIRED)

# One program for each layer, from the test files in that layer's folder.
function(redoflow_layer_tests layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(${layer}_tests ${sources})
  redoflow_expose(${layer}_tests tests)
  target_link_libraries(${layer}_tests PRIVATE GTest::gtest_main fmt::fmt ${ARGN})
  gtest_discover_tests(${layer}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST)
endfunction()

include(GoogleTest)
redoflow_layer_tests(grammar redoflow_grammar taocpp::pegtl)
redoflow_layer_tests(parser redoflow_parser)
add_subdirectory(bench)
