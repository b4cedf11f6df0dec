// Finds a row's transaction among those that are open.
#pragma once

#include <map>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/engine/transaction/transaction.hpp"

namespace redoflow {

// Empty for the root, whose rows may belong to a transaction of any container.
std::string_view container_of(const row& source);

class open_transactions {
 public:
  explicit open_transactions(const std::vector<std::string>& files) : files_(files) {}

  // Marks it as changed. Throws run_failure when two fit.
  transaction* find(const row& next) const;
  void add(transaction& opened) { by_id_.emplace(opened.id.value_or(0), &opened); }
  void remove(const transaction& ended);

  bool empty() const { return by_id_.empty(); }
  transaction& first() const { return *by_id_.begin()->second; }

 private:
  const std::vector<std::string>& files_;
  std::pmr::unsynchronized_pool_resource nodes_;
  std::pmr::multimap<xid, transaction*> by_id_{&nodes_};  // Two PDBs can use one XID at once.
};

}  // namespace redoflow
