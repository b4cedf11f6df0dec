// Cuts committed transactions into batches, in output order, and follows their DDL.
//
// A large transaction spans many batches. A cut never falls inside a run of rows that may fold into one
// change; such runs are told from the rows' metadata alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/batch.hpp"
#include "pipeline/run.hpp"
#include "pipeline/selection.hpp"
#include "pipeline/transaction/transaction.hpp"

namespace redoflow {

class release_queue {
 public:
  release_queue(const run_options& options, const selection& wanted, const std::vector<std::string>& files);

  bool empty() const { return ready_.empty(); }
  void push(transaction& committed);
  void fill(batch& out);

 private:
  // What the rows since the last one that joins nothing have in common.
  struct run_state {
    const row* head = nullptr;  // Its insert, else its first row.
    std::string_view row_id;
    std::size_t updates = 0;
    bool has_opener = false;
    bool has_orphans = false;  // LOB writes with no locator before them.
  };

  bool take_rows(transaction& source, batch& out);
  bool is_wanted(const transaction& source, const row& next, batch& out);
  bool has_object(const row& next, batch& out);
  bool follow_ddl(const transaction& source, const row& next, batch& out);
  bool joins_run(const row& next);
  void enqueue(transaction& source);

  const run_options& options_;
  const selection& wanted_;
  const std::vector<std::string>& files_;
  table_filter filter_;
  dictionary tables_;
  std::uint64_t tables_version_ = 1;
  std::vector<transaction*> ready_;  // A heap by order.
  std::uint64_t pushed_ = 0;
  run_state run_;
  std::size_t batch_bytes_ = 0;
  bool batch_ends_ = false;
  bool warned_of_unnamed_ = false;
};

}  // namespace redoflow
