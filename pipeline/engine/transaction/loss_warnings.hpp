// Counts what may hide a lost change, and warns of each kind once.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/engine/transaction/transaction_pool.hpp"
#include "pipeline/model/ledger.hpp"

namespace redoflow {

class loss_warnings {
 public:
  loss_warnings(const std::vector<std::string>& files, stage_report& report)
      : files_(files), report_(report) {}

  // These are not counted until the dump shows that it has START rows.
  void note_commit_without_start(const row& next);
  void report_missing_starts();

  // Counts the rows that are left. Gives the warning, or nothing when none is.
  std::string count_open(transaction_pool& pool);

 private:
  const std::vector<std::string>& files_;
  stage_report& report_;
  bool warned_of_start_ = false;
  std::uint64_t commits_without_start_ = 0;
  std::string first_without_start_;
};

}  // namespace redoflow
