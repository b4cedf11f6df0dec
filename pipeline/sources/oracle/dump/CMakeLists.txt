find_package(LibArchive REQUIRED)
redoflow_layer(oracle_dump USES redoflow_oracle_redo
               LINKS simdjson::simdjson PkgConfig::ISAL LibArchive::LibArchive PkgConfig::ZSTD)
# A group is linked whole. The C library and the jar read dictionaries, and do without libarchive and the source.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP readers)
set_source_files_properties(archive_stream.cpp dump_sequencer.cpp dump_source.cpp dump_splitter.cpp
                            PROPERTIES UNITY_GROUP source)
set_target_properties(redoflow_oracle_dump PROPERTIES UNITY_BUILD_MODE GROUP)
