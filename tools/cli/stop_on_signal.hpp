// Turns the first SIGINT or SIGTERM into a request to stop. A second one ends the process at once.
#pragma once

#include <atomic>
#include <cerrno>
#include <csignal>

#include "pipeline/base/stop_signal.hpp"

namespace redoflow::cli {

// Only one may exist at a time.
class stop_on_signal {
 public:
  stop_on_signal() {
    current_request_.store(&request_);
    handle_with(request_stop);
  }
  stop_on_signal(const stop_on_signal&) = delete;
  stop_on_signal& operator=(const stop_on_signal&) = delete;
  ~stop_on_signal() {
    handle_with(SIG_DFL);
    current_request_.store(nullptr);
  }

  const stop_signal& request() const { return request_; }
  // As a shell reports it: 128 plus the signal's number.
  static int exit_code() { return 128 + received_.load(); }

 private:
  static void handle_with(void (*handler)(int)) {
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  }

  static void request_stop(int number) {
    const int saved = errno;
    received_.store(number);
    handle_with(SIG_DFL);
    if (const stop_signal* request = current_request_.load()) request->raise();
    errno = saved;
  }

  static inline std::atomic<const stop_signal*> current_request_ = nullptr;
  static inline std::atomic<int> received_ = 0;
  stop_signal request_;
};

}  // namespace redoflow::cli
