// The options that several commands have in common. Those that read dumps call add_reading_options alone.
#pragma once

#include <string>

#include "tools/cli/option_group.hpp"
#include "tools/cli/run_job.hpp"

namespace redoflow::cli {

// The files, and all that says how their rows are read and which of them count. Set the job's mode first.
void add_reading_options(CLI::App& command, run_job& job);

// The part of that which a live source needs too.
void add_pipeline_options(CLI::App& command, run_job& job);

// And the part of that which chooses tables.
void add_table_options(CLI::App& command, selection_options& selecting);

// The output, the rejects and the state.
void add_writing_options(CLI::App& command, run_job& job, command_set commands);

void add_connector_options(CLI::App& command, run_job& job, const std::vector<connector_listing>& listings,
                           command_set commands);

}  // namespace redoflow::cli
