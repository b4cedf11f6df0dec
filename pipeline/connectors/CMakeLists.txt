redoflow_layer(connectors USES redoflow_oracle_dump redoflow_file_sink)
# The registry reads each module's listing.hpp, and links none of them.
redoflow_expose(redoflow_connectors pipeline PRIVATE)
