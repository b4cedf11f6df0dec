// Carries out `replay` or `parse`: opens the files, runs the pipeline, and reports.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/destination.hpp"
#include "tools/cli/output_names.hpp"

namespace redoflow::cli {

using runner = std::function<run_result(const run_options&, const run_targets&)>;

struct run_job {
  run_options options;
  std::vector<std::string> dictionaries;
  std::vector<std::string> option_files;  // --config and the like.
  std::string output = "-";
  content output_content = content::records;
  std::vector<destination_opener> openers;  // For the targets that are no files.
  std::string rejects;
  std::string stats;
  std::string state;
  // For an input that is no stream of rows: checks the job, and gives what replaces run(). Else gives null.
  std::function<runner(const run_job&)> find_runner;
};

// Refuses outputs whose names mislead, or that would overwrite what must stay. `more_outputs` are files that
// the command names itself. Throws usage_error.
void check_files(const run_job& job, const std::vector<std::string>& more_outputs = {});

// For a command that calls run() itself: completes and checks the options, and reads the dictionaries.
// Throws usage_error, and std::runtime_error.
void prepare_reading(run_job& job);

// Gives the exit code. Throws usage_error before it has created any file.
int carry_out(run_job job);

}  // namespace redoflow::cli
