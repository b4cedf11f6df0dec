// Cuts committed transactions into batches, in output order, and follows their DDL.
//
// A large transaction spans many batches. A cut never falls inside a run of rows that may fold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "parser/engine.hpp"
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
  bool take_rows(transaction& source, batch& out);
  bool is_wanted(const transaction& source, const row& next, batch& out);
  bool has_object(const row& next, batch& out);
  bool follow_ddl(const transaction& source, const row& next, batch& out);
  bool is_behind_another(const change_log::entry& next) const;
  std::size_t run_end(transaction& source);
  std::size_t first_change_end(transaction& source, std::size_t end);
  void enqueue(transaction& source);

  const run_options& options_;
  const selection& wanted_;
  const std::vector<std::string>& files_;
  table_filter filter_;
  dictionary tables_;
  std::uint64_t tables_version_ = 1;
  std::vector<transaction*> ready_;  // A heap by order.
  std::uint64_t pushed_ = 0;
  std::optional<engine> parser_;
  std::size_t batch_bytes_ = 0;
  bool batch_ends_ = false;
  bool warned_of_unnamed_ = false;
};

}  // namespace redoflow
