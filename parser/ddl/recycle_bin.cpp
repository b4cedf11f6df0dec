#include "parser/ddl/recycle_bin.hpp"

#include <algorithm>

namespace redoflow {

void recycle_bin::keep(dropped_table dropped) {
  list all = load();
  if (all.size() == tables_max) all.erase(all.begin());
  all.push_back(std::make_shared<const dropped_table>(std::move(dropped)));
  store(std::move(all));
}

std::optional<dropped_table> recycle_bin::take(const table_name& name) {
  const auto agree = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  list all = load();
  const auto newest = std::find_if(all.rbegin(), all.rend(), [&](const auto& dropped) {
    return (dropped->name.name == name.name || dropped->bin_name == name.name) &&
           agree(dropped->name.schema, name.schema) && agree(dropped->name.pdb, name.pdb);
  });
  if (newest == all.rend()) return std::nullopt;
  dropped_table taken = **newest;
  all.erase(std::next(newest).base());
  store(std::move(all));
  return taken;
}

recycle_bin::list recycle_bin::load() const {
  return tables_.contents_ && tables_.contents_->dropped ? *tables_.contents_->dropped : list{};
}

void recycle_bin::store(list dropped) {
  dictionary::contents next = tables_.contents_ ? *tables_.contents_ : dictionary::contents{};
  next.dropped = std::make_shared<const list>(std::move(dropped));
  tables_.contents_ = std::make_shared<const dictionary::contents>(std::move(next));
}

}  // namespace redoflow
