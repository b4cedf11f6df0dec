#include "pipeline/engine/transaction/open_transactions.hpp"

#include <fmt/format.h>

#include "pipeline/base/errors.hpp"

namespace redoflow {

// The sequence of an XID that LogMiner could not resolve.
constexpr xid unresolved = 0xFFFFFFFF;

std::string_view container_of(const row& source) {
  const std::string_view pdb = source.text(row_text::pdb);
  return pdb == "CDB$ROOT" ? std::string_view() : pdb;
}

transaction* open_transactions::find(const row& next) const {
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

void open_transactions::remove(const transaction& ended) {
  auto at = by_id_.lower_bound(ended.id.value_or(0));
  while (at->second != &ended) ++at;
  by_id_.erase(at);
}

}  // namespace redoflow
