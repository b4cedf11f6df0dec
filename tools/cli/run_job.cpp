#include "tools/cli/run_job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "pipeline/sink/file_sink.hpp"
#include "pipeline/source/dictionary_file.hpp"
#include "tools/cli/stats.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {
namespace fs = std::filesystem;

// Devices such as /dev/null can be shared.
bool is_same_file(const fs::path& left, const fs::path& right) {
  std::error_code error;
  if (fs::exists(left, error)) return fs::is_regular_file(left, error) && fs::equivalent(left, right, error);
  return fs::weakly_canonical(fs::absolute(left), error) == fs::weakly_canonical(fs::absolute(right), error);
}

void check_targets(const run_job& job) {
  if (job.output.starts_with("sqlite:") || job.output.find("://") != std::string::npos) {
    throw usage_error("-o takes a file; this version writes to no database or broker");
  }
  std::vector<std::string> taken = job.dictionaries;
  for (const std::string& file : job.options.files) taken.push_back(file == "-" ? "/dev/stdin" : file);
  for (const std::string& target : {job.output, job.rejects, job.stats}) {
    if (target.empty() || target == "-") continue;
    for (const std::string& other : taken) {
      if (is_same_file(target, other) || is_same_file(target + ".partial", other)) {
        throw usage_error(
            fmt::format("writing to {} would overwrite {}; choose another name", target, other));
      }
    }
    taken.push_back(target);
  }
}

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

void read_dictionaries(run_job& job) {
  for (const std::string& path : job.dictionaries) {
    if (!job.options.tables) job.options.tables.emplace();
    for (const std::string& text : load_dictionary(path, job.options.encoding, *job.options.tables))
      say("warning", text);
  }
}

// After a failure, a file that was there before stays as it was.
void finish(file_sink& target, run_result& result) {
  if (result.failure && !target.partial_path().empty()) {
    *result.failure +=
        fmt::format(" The existing file is unchanged; this run's lines are in {}.", target.partial_path());
    return;
  }
  try {
    target.finish();
  } catch (const std::runtime_error& error) {
    if (!result.failure) result.failure = error.what();
  }
}

}  // namespace

int carry_out(run_job job) {
  run_options& options = job.options;
  if (options.files.empty() && options.statements.empty()) {
    options.files = {"-"};
    if (isatty(STDIN_FILENO) != 0) say("note", "reading standard input; end it with Ctrl-D, or name a file.");
  }
  check_options(options);
  check_targets(job);
  read_dictionaries(job);

  file_sink records(job.output);
  std::optional<file_sink> rejects;
  std::optional<file_sink> stats;
  if (!job.rejects.empty()) rejects.emplace(job.rejects, file_sink::access::owner_only);
  if (!job.stats.empty()) stats.emplace(job.stats);

  progress_line progress(input_size(options.files), job.output == "-" && isatty(STDOUT_FILENO) != 0);
  const auto warn = [&](const std::string& text) {
    progress.clear();
    say("warning", text);
  };
  run_result result = run(options, {records, rejects ? &*rejects : nullptr, warn,
                                    [&](const counts& totals) { progress.update(totals); }});
  progress.clear();

  if (rejects) finish(*rejects, result);
  finish(records, result);
  if (result.failure) say("error", *result.failure);
  if (stats) {
    try {
      stats->write(format_stats(result, options, progress.seconds()));
    } catch (const sink::closed&) {
      result.output_closed = true;
    }
    stats->finish();
  }
  if (result.failure) return exit_failed;
  if (result.output_closed) return exit_done;

  const std::uint64_t rejected = result.totals[counter::rejected];
  if (rejected > 0) {
    warn(fmt::format("{} row{} rejected{}.", rejected, rejected == 1 ? " was" : "s were",
                     rejects ? "; see " + job.rejects : " and not kept; --rejects FILE keeps them"));
  }
  progress.summarise(result.totals);
  return rejected > 0 ? exit_rejected : exit_done;
}

}  // namespace redoflow::cli
