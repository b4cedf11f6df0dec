#include "bench/workload/database.hpp"

#include <algorithm>
#include <numeric>

namespace redoflow::workload {
namespace {

constexpr std::size_t free_rows_max = 64;

void append_base64(std::uint64_t number, int digits, std::string& out) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  while (digits-- > 0) out += alphabet[(number >> (6 * digits)) & 63];
}

std::uint32_t key_columns(const table& target) { return target.columns.front().is_key ? 1 : 0; }

}  // namespace

database::database(const spec& workload)
    : spec_(workload),
      tables_(make_tables(workload)),
      values_(workload),
      random_(workload.seed),
      free_rows_(tables_.size()) {}

const statement& database::next() {
  transaction alone;
  change(alone);
  end(alone);
  return statement_;
}

const statement& database::change(transaction& open) {
  const operation op = choose_operation();
  transaction::step& step = open.steps_.emplace_back(transaction::step{op, lock_row(open, op), {}});
  stored_row& row = open.rows_[step.row];
  const table& target = tables_[row.table];
  const auto set_columns =
      op == operation::update ? choose_set_columns(target) : std::vector<std::uint16_t>();
  choose_logged_columns(target, set_columns);
  begin_statement(op, row, false);

  if (op == operation::insert) {
    std::vector<std::uint64_t> codes(row.codes.size(), null_code);
    for (const std::uint16_t index : logged_) codes[index] = row.codes[index];
    row.codes = std::move(codes);
    read_values(row, logged_, statement_.new_values);
    statement_.old_values.clear();
  } else {
    read_values(row, logged_, statement_.old_values);
    for (const std::uint16_t index : set_columns) {
      step.old_codes.emplace_back(index, row.codes[index]);
      if (!target.columns[index].is_key) row.codes[index] = new_code(target);
    }
    read_values(row, set_columns, statement_.new_values);
    row.exists = op == operation::update;
  }
  spell(statement_, spec_.row_id_terms);
  return statement_;
}

const statement& database::undo(transaction& open) {
  const transaction::step step = std::move(open.steps_.back());
  open.steps_.pop_back();
  stored_row& row = open.rows_[step.row];
  row.exists = step.op != operation::insert;

  logged_.clear();
  if (step.op == operation::insert) {
    begin_statement(operation::remove, row, true);
  } else if (step.op == operation::remove) {
    begin_statement(operation::insert, row, true);
    logged_.resize(row.codes.size());
    std::iota(logged_.begin(), logged_.end(), 0);
  } else {
    begin_statement(operation::update, row, true);
    for (const auto& [index, code] : step.old_codes) {
      row.codes[index] = code;
      logged_.push_back(index);
    }
  }
  read_values(row, logged_, statement_.new_values);
  statement_.old_values.clear();
  spell(statement_, spec_.row_id_terms);
  return statement_;
}

void database::end(transaction& open) {
  for (stored_row& row : open.rows_) {
    if (!row.exists) continue;
    std::vector<stored_row>& pool = free_rows_[row.table];
    if (pool.size() < free_rows_max) {
      pool.push_back(std::move(row));
    } else {
      pool[random_.below(free_rows_max)] = std::move(row);
    }
  }
  open = {};
}

operation database::choose_operation() {
  const operation_mix& mix = spec_.mix;
  const int roll = random_.below(mix.inserts + mix.updates + mix.deletes);
  if (roll < mix.inserts) return operation::insert;
  return roll < mix.inserts + mix.updates ? operation::update : operation::remove;
}

std::size_t database::lock_row(transaction& open, operation op) {
  std::vector<stored_row>& held = open.rows_;
  if (op != operation::insert && !held.empty() && held.back().exists && random_.one_in(10)) {
    return held.size() - 1;
  }
  const std::uint32_t table_index = random_.below(tables_.size());
  std::vector<stored_row>& pool = free_rows_[table_index];
  if (op == operation::insert || pool.empty()) {
    held.push_back(new_row(table_index));
  } else {
    std::swap(pool[random_.below(pool.size())], pool.back());
    held.push_back(std::move(pool.back()));
    pool.pop_back();
  }
  return held.size() - 1;
}

stored_row database::new_row(std::uint32_t table_index) {
  const table& target = tables_[table_index];
  stored_row row{.table = table_index, .number = ++rows_made_};
  row.codes.reserve(target.columns.size());
  for (const column& each : target.columns) {
    row.codes.push_back(each.is_key ? 100'000 + row.number : new_code(target));
  }
  return row;
}

// 15% of all values are NULL. The key never is, so the other columns make up for it.
std::uint64_t database::new_code(const table& target) {
  const std::uint32_t width = target.columns.size();
  if (!spec_.long_text && random_.below(100 * (width - key_columns(target))) < 15 * width) return null_code;
  return random_.next() | 1;
}

std::vector<std::uint16_t> database::choose_set_columns(const table& target) {
  const std::uint32_t width = target.columns.size();
  const std::uint32_t first = std::min(key_columns(target), width - 1);
  const std::size_t count = random_.between(1, std::min(width - first, std::max(3U, width / 10)));
  std::vector<std::uint16_t> chosen;
  while (chosen.size() < count) {
    const std::uint16_t index = random_.between(first, width - 1);
    const auto place = std::lower_bound(chosen.begin(), chosen.end(), index);
    if (place == chosen.end() || *place != index) chosen.insert(place, index);
  }
  return chosen;
}

void database::choose_logged_columns(const table& target, const std::vector<std::uint16_t>& required) {
  const bool all = !spec_.varying_subsets || random_.one_in(3);
  const std::uint32_t kept_percent = all ? 100 : random_.between(40, 95);
  logged_.clear();
  for (std::size_t index = 0; index < target.columns.size(); ++index) {
    if (all || index == 0 || random_.percent(kept_percent) ||
        std::binary_search(required.begin(), required.end(), index)) {
      logged_.push_back(index);
    }
  }
}

void database::begin_statement(operation op, const stored_row& row, bool is_undo) {
  statement_.op = op;
  statement_.target = &tables_[row.table];
  statement_.is_undo = is_undo;
  statement_.row_id.clear();
  append_base64(91'000 + row.table, 6, statement_.row_id);     // Data object
  append_base64(12, 3, statement_.row_id);                     // File
  append_base64(130 + row.number / 50, 6, statement_.row_id);  // Block
  append_base64(row.number % 50, 3, statement_.row_id);        // Slot
}

void database::read_values(const stored_row& row, const std::vector<std::uint16_t>& columns,
                           std::vector<value>& out) {
  out.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    out[i].column = columns[i];
    values_.make(tables_[row.table].columns[columns[i]], row.codes[columns[i]], out[i]);
  }
}

}  // namespace redoflow::workload
