#include "tools/cli/run_job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/sinks/file/file_output.hpp"
#include "pipeline/sources/oracle/dump/dictionary_file.hpp"
#include "tools/cli/kernel_choice.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/overwrite_check.hpp"
#include "tools/cli/passwords.hpp"
#include "tools/cli/stats.hpp"
#include "tools/cli/stop_on_signal.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {
namespace fs = std::filesystem;

// Not known for a pipe. A compressed file's text soon passes it, and the share is then not shown.
std::optional<std::uint64_t> input_size(const std::vector<std::string>& files) {
  std::uint64_t total = 0;
  for (const std::string& file : files) {
    std::error_code error;
    total += fs::file_size(file == "-" ? "/dev/stdin" : file, error);
    if (error || file.ends_with(".gz") || file.ends_with(".zst")) return std::nullopt;
  }
  return total;
}

// A password that has slipped out of its option becomes an input.
void check_options_and_inputs(const run_options& options) {
  const bool reads_files = !options.open_source && !options.is_live;
  for (std::size_t i = 0; reads_files && i < options.files.size(); ++i)
    check_is_no_stray_password(options.files[i], fmt::format("input {}", i + 1));
  check_options(options);
}

void read_dictionaries(run_job& job) {
  for (const std::string& path : job.dictionaries) {
    check_is_no_stray_password(path, "a file of --dictionary");
    if (!job.options.tables) job.options.tables.emplace();
    for (const std::string& text : load_dictionary(path, job.options.encoding, *job.options.tables))
      say("warning", text);
  }
}

void prepare_spill_folder(run_job& job) {
  std::string& folder = job.options.spill_folder;
  if (folder.empty()) {
    folder = job.state;
    return;
  }
  try {
    real_files().make_folder(folder);
    real_files().open_nameless(folder);
  } catch (const storage_error& error) {
    throw usage_error(std::string("--spill-dir: ") + error.what());
  }
}

bool is_server_address(std::string_view output) {
  return output.starts_with("postgresql://") || output.starts_with("postgres://") ||
         output.starts_with("kafka://");
}

std::unique_ptr<destination> open_destination(const run_job& job, const destination_context& context,
                                              const writing_state* written) {
  for (const destination_opener& open : job.openers) {
    if (std::unique_ptr<destination> opened = open(context)) return opened;
  }
  // The rest of it may hold a password.
  if (is_server_address(job.output)) {
    throw usage_error(fmt::format("-o: this build has no output of the kind '{}'",
                                  job.output.substr(0, job.output.find(':'))));
  }
  return std::make_unique<output_file>(job.output, file_access::usual, written, &writing_state::records);
}

void write_stats(file_output& target, const std::string& text) {
  try {
    target.write(text);
  } catch (const sink::closed&) {
    return;
  }
  target.finish();
}

// What became of the rows that are not in the output. Gives the exit code.
int report_left_out(const run_job& job, const run_result& result) {
  const auto rows = [](std::uint64_t count) {
    return fmt::format("{} row{}", count, count == 1 ? " was" : "s were");
  };
  if (const std::uint64_t repeated = result.totals[counter::rows_repeated]; repeated > 0)
    say("note", rows(repeated) + " in an earlier input too, and left out.");
  if (const std::uint64_t discarded = result.totals[counter::rows_discarded]; discarded > 0)
    say("warning", rows(discarded) + " discarded with old transactions.");
  const std::uint64_t rejected = result.totals[counter::rejected] + result.rejected_before;
  if (rejected == 0) return exit_done;
  say("warning",
      fmt::format("{} rejected{}.", rows(rejected),
                  job.rejects.empty() ? " and not kept; --rejects FILE keeps them" : "; see " + job.rejects));
  return exit_rejected;
}

void complete(run_options& options) {
  // Whoever asks for little memory also gets less of it in flight.
  options.block_bytes = std::clamp<std::size_t>(options.memory_limit / 256, 128 << 10, options.block_bytes);
  options.scanning.kernel = &chosen_kernel();
  if (!options.files.empty() || !options.statements.empty()) return;
  options.files = {"-"};
  if (isatty(STDIN_FILENO) != 0) say("note", "reading standard input; end it with Ctrl-D, or name a file.");
}

}  // namespace

void check_files(const run_job& job, const std::vector<std::string>& more_outputs) {
  constexpr std::string_view sqlite = "sqlite:";
  file_uses files = {.inputs = job.options.files, .outputs = more_outputs, .state = job.state};
  files.inputs.insert(files.inputs.end(), job.dictionaries.begin(), job.dictionaries.end());
  files.inputs.insert(files.inputs.end(), job.option_files.begin(), job.option_files.end());
  const bool writes_records = job.output_content == content::records;
  if (writes_records && job.output.starts_with(sqlite)) {
    files.replica = job.output.substr(sqlite.size());
  } else if (!writes_records || !is_server_address(job.output)) {
    files.outputs.push_back(job.output);
  }
  const bool is_plain = files.outputs.size() > more_outputs.size();
  files.outputs.insert(files.outputs.end(), {job.rejects, job.stats});
  check_nothing_is_overwritten(files);

  if (is_plain) check_output_name("-o", job.output, job.output_content);
  check_output_name("-o", files.replica, content::sqlite);
  check_output_name("--rejects", job.rejects, content::json);
  check_output_name("--stats", job.stats, content::json);
  check_is_no_address("--state", job.state);
  check_is_no_address("--spill-dir", job.options.spill_folder);
}

void prepare_reading(run_job& job) {
  complete(job.options);
  check_options_and_inputs(job.options);
  check_files(job);
  read_dictionaries(job);
  prepare_spill_folder(job);
}

int carry_out(run_job job) {
  run_options& options = job.options;
  complete(options);
  runner start = job.find_runner ? job.find_runner(job) : nullptr;
  if (!start) {
    check_options_and_inputs(options);
    start = run;
  }
  check_files(job);
  read_dictionaries(job);
  prepare_spill_folder(job);

  std::optional<state_folder> state;
  if (!job.state.empty()) state.emplace(real_files(), job.state, settings_of(options));
  const writing_state* written = state ? &state->found().writing : nullptr;
  progress_line progress(input_size(options.files), job.output == "-" && isatty(STDOUT_FILENO) != 0);
  const auto warn = [&](const std::string& text) {
    progress.clear();
    say("warning", text);
  };
  const stop_on_signal signals;
  const output_position last_mark = state ? written->records : output_position{};
  const auto records =
      open_destination(job, {job.output, options, signals.request(), warn, last_mark}, written);
  std::optional<output_file> rejects;
  std::optional<file_output> stats;
  if (!job.rejects.empty())
    rejects.emplace(job.rejects, file_access::owner_only, written, &writing_state::rejects);
  if (!job.stats.empty()) stats.emplace(job.stats);

  run_result result = start(options, {records->lines(), rejects ? &rejects->lines() : nullptr, warn,
                                      [&](const counts& totals) { progress.update(totals); },
                                      state ? &*state : nullptr, &signals.request()});
  progress.clear();

  std::string whereabouts = rejects ? rejects->finish(result) : "";
  whereabouts.insert(0, records->finish(result));
  if (result.failure) say("error", *result.failure + whereabouts);
  if (stats) write_stats(*stats, format_stats(result, options, progress.seconds()));
  if (result.failure) return exit_failed;
  if (result.output_closed) return exit_done;
  if (result.is_interrupted && !options.is_live) {
    say("note", "stopped by a signal, between transactions." +
                    (state ? " The same command goes on from there." : whereabouts));
    return stop_on_signal::exit_code();
  }
  const int exit_code = report_left_out(job, result);
  progress.summarise(result.totals);
  return exit_code;
}

}  // namespace redoflow::cli
