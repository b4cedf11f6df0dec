// What surrounds a run that ends in a report: standard output, warnings, progress and signals.
#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

#include "pipeline/sinks/file/file_output.hpp"
#include "tools/cli/stop_on_signal.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/investigate/list_sink.hpp"

namespace redoflow::cli {

class report_run {
 public:
  // `prints_meanwhile`: the run itself writes to standard output.
  explicit report_run(bool prints_meanwhile = false)
      : progress_(std::nullopt, prints_meanwhile && isatty(STDOUT_FILENO) != 0) {}

  run_watcher watcher() {
    return {terminal_log(), [this](const counts& totals) { progress_.update(totals); }, &signals_.request()};
  }
  byte_output& output() { return output_; }

  // Prints the report, which covers what was read even if the run stopped early. Gives the exit code.
  int finish(const run_result& result, std::string_view report) {
    progress_.clear();
    try {
      output_.write(report);
    } catch (const output_closed&) {
      return exit_done;
    }
    if (result.failure) {
      say(log_level::error, *result.failure);
      return exit_failed;
    }
    if (!result.is_interrupted) return exit_done;
    say(log_level::note, "stopped by a signal; the report covers what was read until then.");
    return stop_on_signal::exit_code();
  }

 private:
  file_output output_{"-"};
  progress_line progress_;
  stop_on_signal signals_;
};

}  // namespace redoflow::cli
