// Turns interleaved rows into whole transactions.
//
// Rows arrive in redo order, before anyone knows whether they will commit. They are held by XID, handed to
// the release queue in commit order, and dropped on rollback. Open transactions
// stay in memory, however large. One thread at a time may call in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "pipeline/run.hpp"
#include "pipeline/transaction/release_queue.hpp"
#include "pipeline/transaction/row_stream.hpp"
#include "pipeline/transaction/transaction.hpp"

namespace redoflow {

class tracker {
 public:
  tracker(const run_options& options, const selection& wanted, const std::vector<std::string>& files,
          serial_notes& notes, transaction_pool& pool, release_queue& released);

  // Each transaction that takes a row of this block is added to `borrowers`, once.
  void begin_block(std::size_t number, std::vector<transaction*>& borrowers);
  // Throws run_failure. The row must stay where it is until its transaction has copied it out or been
  // written.
  void accept(row& next);
  void end_block();
  // Throws run_failure.
  void end_input();
  // Under --assume-committed, all that has been accepted. Throws run_failure.
  void release_assumed();

  std::uint64_t arrivals() const { return arrivals_; }

 private:
  using open_map = std::pmr::multimap<xid, transaction*>;  // Two PDBs can use one XID at once.
  using due_key = std::tuple<std::uint64_t, std::uint64_t, transaction*>;

  void accept_unordered(row& next);
  void accept_change(const row& next);
  void accept_undo(const row& next);
  void accept_internal(const row& next);
  void accept_end(const row& next);
  void accept_gap(const row& next);
  void note_missing_text(const row& next);
  void note_own_commit(transaction& owner, const row& next);
  void note_missing_start();

  transaction* find(const row& next);
  transaction& find_or_open(const row& next);
  void hold(transaction& owner, const row& next);
  void close(transaction& ended);
  void commit(transaction& ended);
  void release_due(std::optional<std::uint64_t> before_scn);
  void release_ddl(std::optional<std::uint64_t> before_scn);
  void release_held();
  bool in_range(std::optional<std::uint64_t> scn, std::string_view time) const;
  std::string describe(const row& source) const { return describe_row(files_[source.file], source); }

  const run_options& options_;
  const selection& wanted_;
  const std::vector<std::string>& files_;
  serial_notes& notes_;
  transaction_pool& pool_;
  release_queue& released_;

  std::pmr::unsynchronized_pool_resource nodes_;
  open_map open_{&nodes_};
  std::pmr::set<due_key> due_{&nodes_};  // Those whose changes carry their own COMMIT_SCN.
  std::vector<transaction*> held_;       // Under --assume-committed: ended, but behind one that has not.
  std::vector<transaction*> open_ddl_;   // While no row has ended a transaction.
  transaction* unordered_ = nullptr;     // In `parse`: all rows of the current block.

  std::size_t block_ = 0;
  std::vector<transaction*>* borrowers_ = nullptr;
  std::uint64_t arrivals_ = 0;
  bool saw_start_ = false;
  bool saw_end_ = false;
  bool saw_own_commit_ = false;
  bool warned_of_text_ = false;
  bool warned_of_start_ = false;
  std::uint64_t commits_without_start_ = 0;  // Not counted until the dump shows that it has START rows.
  std::string first_without_start_;
};

}  // namespace redoflow
