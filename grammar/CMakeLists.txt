find_package(pegtl REQUIRED)
find_package(hwy REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(redoflow_grammar STATIC ${sources})
redoflow_expose(redoflow_grammar grammar)
target_link_libraries(redoflow_grammar PRIVATE taocpp::pegtl hwy::hwy)
