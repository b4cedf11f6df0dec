// Turns the first SIGINT or SIGTERM into a request to stop. A second one ends the process at once.
#pragma once
#include "pipeline/base/stop_signal.hpp"

namespace redoflow::cli {

// One at a time.
class stop_on_signal {
 public:
  stop_on_signal();
  stop_on_signal(const stop_on_signal&) = delete;
  stop_on_signal& operator=(const stop_on_signal&) = delete;
  ~stop_on_signal();

  const stop_signal& request() const { return request_; }
  // As a shell reports it: 128 and the signal's number.
  static int exit_code();

 private:
  stop_signal request_;
};

}  // namespace redoflow::cli
