# The generator links nothing of ours, so what it calls true does not depend on the parser.
file(GLOB sources CONFIGURE_DEPENDS workload/*.cpp)
add_library(redoflow_workload STATIC ${sources})
redoflow_expose(redoflow_workload bench)
target_link_libraries(redoflow_workload PRIVATE fmt::fmt)
