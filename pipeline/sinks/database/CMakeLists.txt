# A target of its own, so that whoever embeds the pipeline links no database client.
option(REDOFLOW_POSTGRESQL "Build the output to PostgreSQL" ON)
find_package(SQLite3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT REDOFLOW_POSTGRESQL)
  list(FILTER sources EXCLUDE REGEX "/postgresql[^/]*$")
endif()
add_library(redoflow_database STATIC ${sources})
target_link_libraries(redoflow_database PUBLIC redoflow_pipeline PRIVATE SQLite::SQLite3)

if(REDOFLOW_POSTGRESQL)
  find_package(PostgreSQL REQUIRED)
  target_link_libraries(redoflow_database PRIVATE PostgreSQL::PostgreSQL)
  target_compile_definitions(redoflow_database PUBLIC REDOFLOW_POSTGRESQL)
endif()
