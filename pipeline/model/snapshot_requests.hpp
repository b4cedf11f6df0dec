// The tables that a sink wants read again, since their rows have changed with no changes in the log.
#pragma once

#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace redoflow {

// Any thread may call. Nothing is stored, so a sink asks again in each run until a table's truncate has come.
class snapshot_requests {
 public:
  using names = std::set<std::pair<std::string, std::string>>;  // Schemas and tables.

  void add(const std::string& schema, const std::string& table) {
    const std::lock_guard lock(mutex_);
    waiting_.emplace(schema, table);
  }
  names take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(waiting_, {});
  }

 private:
  std::mutex mutex_;
  names waiting_;
};

}  // namespace redoflow
