// Turns Ctrl-C into an exception, so that adapters are stopped and temporary files removed on the way out.
#pragma once

#include <array>
#include <csignal>

namespace redoflow::harness {

// While one exists SIGINT, SIGTERM and SIGHUP are only noted, and SIGPIPE is ignored.
class interruption_guard {
 public:
  interruption_guard();
  interruption_guard(const interruption_guard&) = delete;
  interruption_guard& operator=(const interruption_guard&) = delete;
  ~interruption_guard();

 private:
  std::array<struct sigaction, 4> previous_{};
};

// Throws std::runtime_error if a signal was noted.
void stop_if_interrupted();

}  // namespace redoflow::harness
