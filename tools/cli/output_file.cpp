#include "tools/cli/output_file.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "pipeline/base/errors.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {

bool can_be_cut_back(const std::string& path) {
  std::error_code error;
  return path != "-" && !path.starts_with("/dev/fd/") && !path.starts_with("/dev/std") &&
         (std::filesystem::is_regular_file(path, error) || !std::filesystem::exists(path, error));
}

}  // namespace

output_file::output_file(const std::string& path, file_access access, const writing_state* state,
                         output_mark writing_state::*mark)
    : path_(path) {
  if (state == nullptr || !can_be_cut_back(path)) {
    replaced_.emplace(path, access);
  } else {
    appended_.emplace(real_files(), path, access, state->is_running ? &(state->*mark) : nullptr,
                      compression_named_by(path));
    if (!appended_->can_be_continued(state->*mark)) {
      throw usage_error(
          fmt::format("{} cannot be appended to: it is cut short, or not compressed as its name says. Cure: "
                      "move it away, or give a new name for the rest of the output.",
                      path));
    }
  }
  if (state == nullptr || !state->is_running) return;
  const output_mark& earlier = state->*mark;
  if (earlier.path.empty() || (appended_ && appended_->path() == earlier.path)) return;
  say("warning",
      fmt::format("the last run did not finish. Only the first {} bytes of {} count; whatever follows "
                  "them there is written again.",
                  earlier.bytes, earlier.path));
}

std::string output_file::finish(run_result& result) {
  try {
    if (appended_) {
      appended_->finish();
    } else if (result.failure || result.is_interrupted) {
      replaced_->pause();
    } else {
      replaced_->finish();
      return {};
    }
  } catch (const sink::closed&) {
    return {};
  } catch (const std::runtime_error& error) {
    if (!result.failure) result.failure = error.what();
  }
  if (appended_) return {};
  if (!replaced_->partial_path().empty()) {
    return fmt::format(" The existing file is unchanged; this run's lines are in {}.",
                       replaced_->partial_path());
  }
  return can_be_cut_back(path_) ? fmt::format(" The lines so far are in {}.", path_) : "";
}

}  // namespace redoflow::cli
