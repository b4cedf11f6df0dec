#include <memory>

#include "pipeline/sinks/file/file_output.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/investigate/undo/script.hpp"

namespace redoflow::cli {
namespace {

constexpr const char* undo_examples = R"(Examples:
  redoflow undo redo.csv --dictionary columns.csv --xid 0A001B0034120000 -o undo.sql
  redoflow undo redo.csv --dictionary columns.csv --xid 10.27.4660 --table SHOP.ORDERS --partial

Nothing is executed, and the script commits nothing.
Exit: 0 the script is whole, 1 refused or failed, 2 bad usage.)";

struct undo_job : run_job {
  undo::request asked;
};

undo::script make_undo_script(const run_options& options, undo::request asked) {
  progress_line progress(std::nullopt, false);
  asked.progress = [&](const counts& totals) { progress.update(totals); };
  asked.log = terminal_log();
  try {
    return {options, asked};
  } catch (const run_failure& error) {
    throw run_failure(error.what() + std::string(" No script was written."));
  }
}

int write_undo_script(undo_job& job) {
  if (job.asked.targets.empty())
    throw usage_error("--xid is missing. Cure: name the transaction; `redoflow inspect` lists some.");
  job.output_content = content::sql;
  prepare(job);
  undo::script script = make_undo_script(job.options, job.asked);
  progress_line::clear();
  file_output out(job.output, file_access::owner_only);
  try {
    script.write(out);
  } catch (const output_closed&) {
    throw run_failure("the output was closed before the script's end, so do not run what was read.");
  }
  out.finish();
  return exit_done;
}

}  // namespace

void add_undo_command(CLI::App& app, int& exit_code) {
  const auto job = std::make_shared<undo_job>();
  CLI::App& command = add_command(app, "undo", "A SQL*Plus script that reverses committed transactions",
                                  undo_examples, [job, &app, &exit_code] {
                                    job->asked.has_year_pivot = was_given(app, "undo", "--year-pivot");
                                    exit_code = write_undo_script(*job);
                                  });
  option_group own(command, "Undo");
  own.each("--xid", "XID", "A transaction: 16 hex digits, or USN.SLOT.SEQUENCE; repeatable",
           [job](const std::string& text) { job->asked.targets.insert(read_xid(text)); });
  own.flag("--partial", job->asked.is_partial,
           "Undo what is selected and in the input, though there may be more");
  own.text("-o,--output", "FILE", job->output, "Write the script here (standard output)");
  add_reading_options(command, *job);
  add_config_option(command, &job->option_files);
}

}  // namespace redoflow::cli
