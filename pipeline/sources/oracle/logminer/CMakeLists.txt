# Only the executable links this, so whoever embeds the pipeline needs no ODBC.
find_package(ODBC REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../../../clients/odbc/*.cpp)
add_library(redoflow_capture STATIC ${sources})
target_link_libraries(redoflow_capture PUBLIC redoflow_pipeline PRIVATE ODBC::ODBC)
redoflow_expose(redoflow_capture tools)
