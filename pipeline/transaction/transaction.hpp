#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/batch.hpp"
#include "pipeline/transaction/change_log.hpp"

namespace redoflow {

struct transaction : commit_facts {
  change_log log;
  std::string pdb;
  bool is_open = false;
  bool saw_start = false;
  bool in_range = true;
  bool skips_value_parts = false;  // The large value being written belongs to a table that is not selected.
  std::uint64_t first_arrival = 0;
  std::size_t last_block = 0;  // One more than the number of the last block that it has rows in.
  std::size_t entries_copied = 0;

  // While it is being released.
  std::uint64_t order = 0;
  std::size_t next_entry = 0;
  std::uint32_t next_seq = 0;
  std::vector<std::size_t> change_ends;  // Of a run that has been folded to find them; the next is last.
};

// Reuses transactions, with the memory that they have grown.
class transaction_pool {
 public:
  transaction& take() {
    if (free_.empty()) free_.push_back(all_.emplace_back(std::make_unique<transaction>()).get());
    transaction& taken = *free_.back();
    free_.pop_back();
    return taken;
  }

  void give_back(transaction& done) {
    done.log.clear();
    done.id.reset();
    done.scn.reset();
    done.time.clear();
    done.user.clear();
    done.pdb.clear();
    done.is_open = done.saw_start = done.skips_value_parts = false;
    done.in_range = true;
    done.last_block = done.entries_copied = done.next_entry = done.next_seq = 0;
    free_.push_back(&done);
  }

 private:
  std::vector<std::unique_ptr<transaction>> all_;
  std::vector<transaction*> free_;
};

}  // namespace redoflow
