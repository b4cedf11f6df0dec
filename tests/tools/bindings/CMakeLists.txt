add_executable(c_interface_tests c/c_interface_test.cpp)
target_link_libraries(c_interface_tests PRIVATE GTest::gtest_main redoflow::c)
target_compile_options(c_interface_tests PRIVATE $<$<CONFIG:Release>:-O1>)
gtest_discover_tests(c_interface_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST)

# Never built here: it gives the linter a command for this file.
add_library(answer_for_lint OBJECT EXCLUDE_FROM_ALL programs/answer.cpp)
target_link_libraries(answer_for_lint PRIVATE redoflow::pipeline)
