// Says which open transactions are older than --max-transaction-length, by the redo's own clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "pipeline/engine/transaction/transaction.hpp"

namespace redoflow {

class age_limit {
 public:
  explicit age_limit(std::optional<std::chrono::milliseconds> most) : most_(most) {}

  bool is_set() const { return most_.has_value(); }
  // Nothing when the row has no time.
  std::optional<std::int64_t> seconds_of(const row& source);

  // Passes over a transaction with no start time, and one that has or may have committed.
  void add(transaction& opened);
  void remove(transaction& ended);
  // The oldest, if it is too old at this row's time.
  transaction* first_too_old(const row& next);

 private:
  std::optional<std::chrono::milliseconds> most_;
  std::set<std::tuple<std::int64_t, std::uint64_t, transaction*>> by_start_;
  std::string last_time_;
  std::optional<std::int64_t> last_seconds_;
};

}  // namespace redoflow
