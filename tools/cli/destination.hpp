// Where -o sends the records.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "pipeline/engine/run.hpp"

namespace redoflow::cli {

class destination {
 public:
  virtual ~destination() = default;

  virtual sink& lines() = 0;
  // After the run, however it ended; a failure goes into `result`. Gives what the user should know of the
  // output of a run that did not succeed.
  virtual std::string finish(run_result& result) = 0;
};

struct destination_context {
  const std::string& target;
  run_options& options;  // It may choose the form of the records.
  const stop_signal& interrupt;
  std::function<void(const std::string&)> warn;
  output_position last_mark;  // What sink::sync gave for the last checkpoint of --state.
};

// Gives null for a target of another kind. Throws usage_error, and std::runtime_error.
using destination_opener = std::function<std::unique_ptr<destination>(const destination_context&)>;

}  // namespace redoflow::cli
