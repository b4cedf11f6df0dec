#include "parser/lob/held_change.hpp"

#include <algorithm>
#include <utility>

namespace redoflow {
namespace {

std::vector<held_value> copy_values(std::span<const field> fields) {
  std::vector<held_value> values;
  values.reserve(fields.size());
  for (const field& each : fields) values.push_back({each.column, each.kind, std::string(each.text())});
  return values;
}

template <typename Values>
auto* find_value(Values& values, std::uint16_t column) {
  const auto found = std::find_if(values.begin(), values.end(),
                                  [&](const held_value& each) { return each.column == column; });
  return found == values.end() ? nullptr : &*found;
}

}  // namespace

held_change::held_change(const record& parsed, std::shared_ptr<table_plan> plan,
                         std::string_view row_id_column)
    : op(parsed.op),
      table(std::move(plan)),
      had_placeholder(is_placeholder(row_id_column)),
      before(copy_values(parsed.before)),
      after(copy_values(parsed.after)),
      notes(parsed) {
  for (const std::string_view id : {row_id_column, parsed.row_id}) {
    if (is_real_row_id(id)) row_id = id;
  }
  for (const std::uint16_t index : parsed.changed) changed.push_back(parsed.after[index].column);
}

bool held_change::move_to(const std::shared_ptr<table_plan>& plan) {
  if (plan == table) return true;
  if (plan->columns.size() + table->columns.size() >= grammar::columns_max) {
    failure = {failure_cause::over_limit, 0, "fewer columns in one table than these rows name",
               "check that this is SQL_REDO as LogMiner wrote it"};
    return false;
  }
  const auto move = [&](std::uint16_t& column) { column = plan->index_of(table->columns[column]); };
  for (held_value& value : before) move(value.column);
  for (held_value& value : after) move(value.column);
  for (std::uint16_t& column : changed) move(column);
  for (large_value& value : large_values) move(value.column);
  table = plan;
  return true;
}

bool held_change::is_row_of(const held_change& later) const {
  if (are_different_rows(row_id, later.row_id)) return false;
  if (!row_id.empty() && row_id == later.row_id) return true;
  bool agrees = later.before.empty() && had_placeholder;
  for (const held_value& term : later.before) {
    const held_value* now = find_value(after, term.column);
    const held_value* earlier = find_value(before, term.column);
    if (now == nullptr || now->is_stand_in()) continue;
    if (*now != term && (earlier == nullptr || *earlier != term)) return false;
    agrees = true;
  }
  return agrees;
}

void held_change::absorb(const held_change& other) {
  const auto middle = rows.insert(rows.end(), other.rows.begin(), other.rows.end());
  std::inplace_merge(rows.begin(), middle, rows.end());
  if (row_id.empty()) row_id = other.row_id;
  if (!failure && other.failure) {
    failure = other.failure;
    failed_row = other.failed_row;
  }
  notes.repaired = notes.repaired || other.notes.repaired;
}

const held_value* held_change::find_after(std::uint16_t column) const { return find_value(after, column); }

bool held_change::has_large_value(std::uint16_t column) const {
  return std::any_of(large_values.begin(), large_values.end(),
                     [&](const large_value& each) { return each.column == column; });
}

void held_change::assign(held_value value) {
  if (op == operation::update && std::count(changed.begin(), changed.end(), value.column) == 0) {
    changed.push_back(value.column);
  }
  held_value* old = find_value(after, value.column);
  (old != nullptr ? *old : after.emplace_back()) = std::move(value);
}

const record& held_change::to_record() {
  fields_.clear();
  const auto add = [&](const std::vector<held_value>& values) {
    for (const held_value& value : values) {
      if (table->hidden[value.column]) continue;
      fields_.push_back(
          {value.text.data(), static_cast<std::uint32_t>(value.text.size()), value.column, value.kind});
    }
    return fields_.size();
  };
  const std::size_t before_size = add(before);
  add(after);
  notes.op = op;
  notes.table = table.get();
  notes.row_id = row_id;
  notes.before = std::span(fields_).first(before_size);
  notes.after = std::span(fields_).subspan(before_size);
  notes.has_unavailable = std::any_of(fields_.begin(), fields_.end(),
                                      [](const field& each) { return each.kind == value_kind::unavailable; });

  changed_indexes_.clear();
  for (const std::uint16_t column : changed) {
    const auto found = std::find_if(notes.after.begin(), notes.after.end(),
                                    [&](const field& each) { return each.column == column; });
    if (found != notes.after.end()) changed_indexes_.push_back(found - notes.after.begin());
  }
  notes.changed = changed_indexes_;
  return notes;
}

}  // namespace redoflow
