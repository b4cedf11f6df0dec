#include "pipeline/sinks/database/net_rows.hpp"

#include <algorithm>
#include <utility>

namespace redoflow::database {
namespace {

bool adds_row(std::string_view op) { return op != "update" && op != "delete"; }

}  // namespace

net_rows::net_rows(const replica_table& table, displaced_rows& displaced, merge_faults& faults,
                   std::size_t changes)
    : table_(table), width_(table.columns.size()), displaced_(displaced), faults_(faults) {
  index_of_.reserve(changes);
  values_.reserve(changes * width_);
}

// The journal has an old key only where an update sets a column of the key.
cell net_rows::key_cell(change next, std::size_t part, bool is_old) const {
  const cell old = next[journal::values + width_ + part];
  return is_old && !old.is_null() ? old : next[journal::values + table_.key[part]];
}

bool net_rows::has_key(change next) const {
  const bool is_update = next[journal::op].bytes() == "update";
  for (std::size_t part = 0; part < table_.key.size(); ++part) {
    if (key_cell(next, part, false).is_null()) return false;
    const bool is_set = next[journal::logged].bytes().substr(table_.key[part]).starts_with(journal::set);
    if (is_update && is_set && next[journal::values + width_ + part].is_null()) return false;
  }
  return true;
}

bool net_rows::moves(change next) const {
  for (std::size_t part = 0; part < table_.key.size(); ++part) {
    if (key_cell(next, part, true).with_head() != key_cell(next, part, false).with_head()) return true;
  }
  return false;
}

std::string_view net_rows::key_of(change next, bool is_old) {
  if (table_.key.size() == 1) return key_cell(next, 0, is_old).with_head();
  std::string& key = kept_bytes_.emplace_back();
  for (std::size_t part = 0; part < table_.key.size(); ++part)
    key += key_cell(next, part, is_old).with_head();
  return key;
}

std::size_t net_rows::find_or_add(change next, bool is_old, row added) {
  const auto [found, is_new] = index_of_.try_emplace(key_of(next, is_old), rows_.size());
  if (!is_new) return found->second;
  rows_.push_back(added);
  values_.resize(values_.size() + width_);
  has_value_.resize(values_.size());
  for (std::size_t part = 0; part < table_.key.size(); ++part)
    values_[found->second * width_ + table_.key[part]] = key_cell(next, part, is_old);
  return found->second;
}

void net_rows::scan_for_move(change next) {
  const bool may_share_key = !displaced_.by_key.empty() && find_shared(key_of(next, false)) != nullptr;
  if (!(may_share_key || moves(next)) || !has_key(next)) return;
  for (const bool is_old : {true, false}) find_or_add(next, is_old, {outcome::deleted});
}

std::span<cell> net_rows::hold(std::size_t index) {
  rows_[index].result = outcome::replaced;
  return {values_.data() + index * width_, width_};
}

void net_rows::clear(std::size_t index) { std::fill_n(hold(index).begin(), width_, cell()); }

void net_rows::overlay(std::size_t index, change next) {
  const std::string_view logged = next[journal::logged].bytes().substr(0, width_);
  for (std::size_t column = 0; column < logged.size(); ++column) {
    if (logged[column] != journal::set && logged[column] != journal::seen) continue;
    values_[index * width_ + column] = next[journal::values + column];
    has_value_[index * width_ + column] = 1;
  }
}

void net_rows::apply(change next) {
  const std::string_view op = next[journal::op].bytes();
  if (op == "drop") return;
  if (!has_key(next)) {
    faults_.lacks_key = true;
    return;
  }
  if (!displaced_.by_key.empty() && displaced_.xid != next[journal::xid].bytes()) {
    faults_.confuses_rows = true;
    displaced_.by_key.clear();
  }
  if (moves(next)) return move(next);
  if (!displaced_.by_key.empty()) {
    if (auto* shared = find_shared(key_of(next, false))) return apply_to_shared_key(next, *shared);
  }
  const bool is_insert = adds_row(op);
  const std::size_t index =
      find_or_add(next, false,
                  is_insert ? row{outcome::deleted, premise::no_row} : row{outcome::patched, premise::a_row});
  const bool is_there = rows_[index].result != outcome::deleted;
  if (is_insert && is_there) faults_.replaces_row = true;
  if (!is_insert && !is_there) ++faults_.missing_rows;
  if (op == "delete") {
    rows_[index].result = outcome::deleted;
    return;
  }
  if (is_insert || !is_there) clear(index);
  overlay(index, next);
}

void net_rows::move(change next) {
  const std::string_view old_key = key_of(next, true);
  const std::string_view new_key = key_of(next, false);
  const std::size_t from = index_of_.at(old_key);
  const std::size_t to = index_of_.at(new_key);

  if (rows_[to].result != outcome::deleted) set_aside(new_key, next);
  clear(to);
  if (auto* shared = find_shared(old_key)) bring_forward(old_key, *shared, next[journal::row_id].bytes());
  if (rows_[from].result == outcome::deleted) {
    ++faults_.missing_rows;
  } else {
    std::copy_n(values(from).begin(), width_, hold(to).begin());
    vacate(old_key);
  }
  overlay(to, next);
}

void net_rows::apply_to_shared_key(change next, displaced_rows::shared_key& shared) {
  const std::string_view op = next[journal::op].bytes();
  const std::string_view key = key_of(next, false);
  if (adds_row(op)) {
    set_aside(key, next);
    clear(index_of_.at(key));
  } else {
    if (next[journal::row_id].is_null() || shared.holder_id.empty()) faults_.confuses_rows = true;
    bring_forward(key, shared, next[journal::row_id].bytes());
  }
  op == "delete" ? vacate(key) : overlay(index_of_.at(key), next);
}

displaced_rows::shared_key* net_rows::find_shared(std::string_view key) {
  const auto found = displaced_.by_key.find(key);
  return found == displaced_.by_key.end() ? nullptr : &found->second;
}

std::string net_rows::cells_of(std::size_t index) const {
  std::string cells;
  for (const cell value : values(index)) cells += value.with_head();
  return cells;
}

// The table may have gained columns since.
void net_rows::restore(std::size_t index, std::string cells) {
  const cell_rows held(1, kept_bytes_.emplace_back(std::move(cells)));
  clear(index);
  std::copy(held.cells.begin(), held.cells.end(), hold(index).begin());
}

void net_rows::set_aside(std::string_view key, change arriving) {
  displaced_.xid = arriving[journal::xid].bytes();
  displaced_rows::shared_key& shared = displaced_.by_key[std::string(key)];
  shared.waiting.push_back(
      {std::exchange(shared.holder_id, arriving[journal::row_id].text()), cells_of(index_of_.at(key))});
}

// Makes the row with this ROWID the key's holder. One that was not met yet is of the row that was there
// first.
void net_rows::bring_forward(std::string_view key, displaced_rows::shared_key& shared,
                             std::string_view row_id) {
  if (!row_id.empty() && row_id == shared.holder_id) return;
  auto meant = std::find_if(shared.waiting.begin(), shared.waiting.end(),
                            [&](const displaced_rows::row& each) { return each.row_id == row_id; });
  if (meant == shared.waiting.end()) meant = shared.waiting.begin();
  std::string cells = std::move(meant->cells);
  shared.waiting.erase(meant);
  const std::size_t index = index_of_.at(key);
  shared.waiting.push_back({std::exchange(shared.holder_id, std::string(row_id)), cells_of(index)});
  restore(index, std::move(cells));
}

// The holder leaves, and the last row to be set aside takes its place.
void net_rows::vacate(std::string_view key) {
  const std::size_t index = index_of_.at(key);
  rows_[index].result = outcome::deleted;
  const auto found = displaced_.by_key.find(key);
  if (found == displaced_.by_key.end()) return;
  displaced_rows::shared_key& shared = found->second;
  shared.holder_id = std::move(shared.waiting.back().row_id);
  restore(index, std::move(shared.waiting.back().cells));
  shared.waiting.pop_back();
  if (shared.waiting.empty()) displaced_.by_key.erase(found);
}

}  // namespace redoflow::database
