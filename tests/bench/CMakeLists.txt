add_executable(workload_tests workload_test.cpp)
target_link_libraries(workload_tests PRIVATE GTest::gtest_main redoflow_workload)
gtest_discover_tests(workload_tests DISCOVERY_MODE PRE_TEST)

add_executable(harness_tests comparison_test.cpp judge_test.cpp report_test.cpp)
target_link_libraries(harness_tests PRIVATE GTest::gtest_main fmt::fmt redoflow_harness)
target_compile_definitions(harness_tests PRIVATE
  REDOFLOW_EXECUTABLE="$<TARGET_FILE:redoflow>" FAKE_ADAPTER="${CMAKE_CURRENT_SOURCE_DIR}/fake_adapter")
add_dependencies(harness_tests redoflow)
gtest_discover_tests(harness_tests DISCOVERY_MODE PRE_TEST)
