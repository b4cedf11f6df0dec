redoflow_layer(sinks_common USES redoflow_model)
# They are a layer of their own, which the Python package does without.
file(GLOB for_tables CONFIGURE_DEPENDS tables/*.cpp)
set_source_files_properties(${for_tables} PROPERTIES HEADER_FILE_ONLY ON)
