# A project of its own, which test_same_values.py builds against an installation.
cmake_minimum_required(VERSION 3.25)
project(answers C CXX)
find_package(redoflow REQUIRED COMPONENTS c pipeline)

add_executable(answer_c answer.c)
target_link_libraries(answer_c PRIVATE redoflow::c)
add_executable(answer_cpp answer.cpp)
target_link_libraries(answer_cpp PRIVATE redoflow::pipeline)
