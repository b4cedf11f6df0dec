// Finds a row's transaction among those that are open.
#pragma once

#include <fmt/format.h>

#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/engine/transaction/transaction.hpp"

namespace redoflow {

// Empty for the root, whose rows may belong to a transaction of any container.
inline std::string_view container_of(const row& source) {
  const std::string_view pdb = source.text(row_text::pdb);
  return pdb == "CDB$ROOT" ? std::string_view() : pdb;
}

class open_transactions {
 public:
  explicit open_transactions(const std::vector<std::string>& files) : files_(files) {}

  // Sets the transaction's `has_changed`. Throws run_failure when two transactions fit the row.
  transaction* find(const row& next) const {
    const xid id = next.transaction;
    const std::string_view pdb = container_of(next);
    transaction* found = nullptr;
    const bool any_sequence = (id & unresolved) == unresolved;
    for (auto at = by_id_.lower_bound(any_sequence ? id & ~unresolved : id);
         at != by_id_.end() && at->first <= id; ++at) {
      transaction& each = *at->second;
      if (!pdb.empty() && !each.pdb.empty() && pdb != each.pdb) continue;
      if (found != nullptr) {
        throw failure_at(
            files_[next.file], next,
            fmt::format("the row fits two open transactions, {:016X} and {:016X}, so one's end is missing. "
                        "Cure: mine from an earlier SCN, and export all COMMIT and ROLLBACK rows.",
                        found->id.value_or(0), at->first));
      }
      found = &each;
    }
    if (found != nullptr) found->has_changed = true;
    return found;
  }

  void add(transaction& opened) { by_id_.emplace(opened.id.value_or(0), &opened); }

  void remove(const transaction& ended) {
    auto at = by_id_.lower_bound(ended.id.value_or(0));
    while (at->second != &ended) ++at;
    by_id_.erase(at);
  }

  bool empty() const { return by_id_.empty(); }
  transaction& first() const { return *by_id_.begin()->second; }

 private:
  static constexpr xid unresolved = 0xFFFFFFFF;  // The sequence of an XID that LogMiner could not resolve.

  const std::vector<std::string>& files_;
  std::pmr::unsynchronized_pool_resource nodes_;
  std::pmr::multimap<xid, transaction*> by_id_{&nodes_};  // Two PDBs can use one XID at once.
};

}  // namespace redoflow
