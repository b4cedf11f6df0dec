#include "parser/ddl/recycle_bin.hpp"

#include <algorithm>

namespace redoflow {
namespace {

auto has_name(const table_name& name) {
  return [&name](const std::shared_ptr<const dropped_table>& dropped) {
    const auto agree = [](const std::string& a, const std::string& b) {
      return a.empty() || b.empty() || a == b;
    };
    return (dropped->name.name == name.name || dropped->bin_name == name.name) &&
           agree(dropped->name.schema, name.schema) && agree(dropped->name.pdb, name.pdb);
  };
}

}  // namespace

void recycle_bin::keep(dropped_table dropped) {
  list all = load();
  if (all.size() == tables_max) all.erase(all.begin());
  all.push_back(std::make_shared<const dropped_table>(std::move(dropped)));
  store(std::move(all));
}

std::optional<dropped_table> recycle_bin::take(const table_name& name) {
  list all = load();
  const auto newest = std::find_if(all.rbegin(), all.rend(), has_name(name));
  if (newest == all.rend()) return std::nullopt;
  dropped_table taken = **newest;
  all.erase(std::next(newest).base());
  store(std::move(all));
  return taken;
}

void recycle_bin::purge(const table_name& name) {
  list all = load();
  const auto oldest = std::ranges::find_if(all, has_name(name));
  if (oldest == all.end()) return;
  all.erase(oldest);
  store(std::move(all));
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
