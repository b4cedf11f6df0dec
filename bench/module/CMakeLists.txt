redoflow_module(bench USES redoflow_harness)
# The linker keeps the first copy of an inline function, and the harness is not optimised.
target_sources(redoflow_module_bench PRIVATE $<TARGET_OBJECTS:redoflow_grammar> $<TARGET_OBJECTS:redoflow_parser>)
