// Raw rows carry no types, so a later replay needs the tables as they were when they joined the capture.
#pragma once

#include <memory>
#include <string>

#include "pipeline/engine/run.hpp"
#include "pipeline/model/source.hpp"

namespace redoflow::cli {

// Passes the source's blocks on. Before one that brings definitions, it writes those to
// FOLDER/.tables-SCN.csv, which --dictionary reads. The database's zone and character set go to
// FOLDER/.database.toml, which --config reads. It and the source's calls throw storage_error.
std::unique_ptr<block_source> copy_dictionaries(std::unique_ptr<block_source> source,
                                                const parser_options& parsing, const std::string& folder);

}  // namespace redoflow::cli
