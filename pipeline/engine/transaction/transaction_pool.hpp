// Owns all transactions, reuses them, and keeps their memory within the limit.
//
// Past the limit the largest go to disk, because that frees the most for one write. What cannot spill counts
// too: some hundred bytes for each open transaction, and 32 for each chunk on disk.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "pipeline/engine/run_plan.hpp"
#include "pipeline/engine/spill/spill_store.hpp"
#include "pipeline/engine/transaction/transaction.hpp"
#include "pipeline/model/ledger.hpp"

namespace redoflow {

class transaction_pool {
 public:
  transaction_pool(const run_plan& plan, file_system& files, counts& counted);

  transaction& take();
  void give_back(transaction& done);
  std::deque<transaction>& all() { return all_; }
  spill_store& store() { return store_; }

  // Call with no less than what transactions have taken since the last call. Throws storage_error.
  void keep_within_limit(std::size_t grown_bytes);

 private:
  std::size_t spill_largest();

  counts& counted_;
  std::size_t limit_;
  spill_store store_;
  std::deque<transaction> all_;
  std::vector<transaction*> free_;
  std::size_t free_bytes_ = 0;  // The room for entries that they have kept.
  std::size_t room_;            // What may still be taken before all is counted again.
};

}  // namespace redoflow
