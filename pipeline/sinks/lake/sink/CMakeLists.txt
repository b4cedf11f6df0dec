# The linker keeps the first copy of an inline function, so the code that handles each row comes first.
redoflow_module(lake USES redoflow_lake_data redoflow_lake_tables)
set_target_properties(redoflow_module_lake PROPERTIES INSTALL_RPATH $ORIGIN)
# With a RUNPATH, it would not find further modules by the executable's RPATH.
target_link_options(redoflow_module_lake PRIVATE LINKER:--disable-new-dtags)
redoflow_cold(redoflow_module_lake -O1)
