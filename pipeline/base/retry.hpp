// The one way to try again: wait, twice as long each time, until the patience runs out or the run is stopped.
//
//   for (backoff retry(policy); !attempt();)
//     if (!retry.wait()) fail();
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "pipeline/base/stop_signal.hpp"

namespace redoflow {

struct retry_policy {
  std::optional<std::chrono::milliseconds> patience;  // Counted from the first wait. None: for ever.
  std::chrono::milliseconds first_wait{100};
  std::chrono::milliseconds longest_wait = std::chrono::seconds(10);
};

class backoff {
 public:
  explicit backoff(retry_policy policy, const stop_signal* stop = nullptr) : policy_(policy), stop_(stop) {}

  bool has_waited() const { return has_waited_; }
  bool may_retry() const { return (stop_ == nullptr || !stop_->is_raised()) && time_left().count() > 0; }

  // Gives false at once when there should be no further try.
  bool wait() {
    if (!may_retry()) return false;
    const std::chrono::milliseconds time = std::min(next_wait_, time_left());
    if (!std::exchange(has_waited_, true)) first_wait_at_ = std::chrono::steady_clock::now();
    next_wait_ = std::min(2 * next_wait_, policy_.longest_wait);
    stop_ != nullptr ? stop_->sleep(time) : std::this_thread::sleep_for(time);
    return true;
  }

 private:
  std::chrono::milliseconds time_left() const {
    if (!policy_.patience) return std::chrono::milliseconds::max();
    if (!has_waited_) return *policy_.patience;
    return *policy_.patience -
           std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - first_wait_at_);
  }

  retry_policy policy_;
  const stop_signal* stop_;
  std::chrono::milliseconds next_wait_ = policy_.first_wait;
  bool has_waited_ = false;
  std::chrono::steady_clock::time_point first_wait_at_;
};

}  // namespace redoflow
