// A file of records or of rejects, opened as the run's state demands.
#pragma once

#include <optional>
#include <string>

#include "pipeline/engine/checkpoint/checkpoint.hpp"
#include "pipeline/sinks/file/appending_output.hpp"
#include "pipeline/sinks/file/file_output.hpp"
#include "tools/cli/destination.hpp"

namespace redoflow::cli {

class output_file final : public destination {
 public:
  // `state` is null without --state. Throws usage_error and storage_error.
  output_file(const std::string& path, file_access access, const writing_state* state,
              output_mark writing_state::*mark);

  sink& lines() override { return appended_ ? static_cast<sink&>(*appended_) : *replaced_; }

  // After a run that did not succeed, a file that was there before stays as it was.
  std::string finish(run_result& result) override;

 private:
  std::string path_;
  std::optional<appending_output> appended_;
  std::optional<file_output> replaced_;
};

}  // namespace redoflow::cli
