#include "pipeline/sinks/database/journal_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "parser/values/number.hpp"
#include "parser/values/value_error.hpp"
#include "pipeline/formats/record_format.hpp"

namespace redoflow::database {
namespace {

bool has_value(const field* value) {
  return value != nullptr && value->kind != value_kind::null && value->kind != value_kind::unavailable;
}

field with_text(field value, std::string_view text, value_kind kind) {
  return {text.data(), static_cast<std::uint32_t>(text.size()), value.column, kind};
}

std::string_view operation_name(const change_event& change) {
  REDOFLOW_ASSERT(change.row.op != operation::select_for_update);
  if (change.row.op == operation::insert) return change.snapshot ? "snapshot" : "insert";
  return change.row.op == operation::update ? "update" : "delete";
}

}  // namespace

std::optional<std::size_t> journal_rows::add_change(const change_event& change, const row_plan& plan,
                                                    std::string& out) {
  const replica_table& table = *plan.table;
  out_ = &out;
  warnings_.clear();
  room_.clear();
  sort_fields(change.row, plan);
  check_key(change.row, table);
  put_head(change.at, operation_name(change), change.row.row_id);
  for (std::size_t column = 0; column < values_.size(); ++column) {
    if (!put_value(*plan.source, table, column, values_[column])) return column;
  }
  for (const std::size_t column : table.key) {
    if (!put_value(*plan.source, table, column, sets_key_ ? old_values_[column] : nullptr)) return column;
  }
  return std::nullopt;
}

void journal_rows::add_event(const ddl_event& ddl, const replica_table& table, std::string& out) {
  out_ = &out;
  logged_.clear();
  put_head(ddl.at, ddl.kind, {});
  for (std::size_t i = journal::values; i < journal::width(table); ++i) put_cell(out, cell_kind::null);
}

void journal_rows::sort_fields(const record& change, const row_plan& plan) {
  const replica_table& table = *plan.table;
  const bool is_update = change.op == operation::update;
  const bool is_delete = change.op == operation::remove;
  values_.assign(table.columns.size(), nullptr);
  logged_.assign(table.columns.size(), journal::absent);
  const auto take = [&](const field& value, journal::logged_as known) {
    const std::size_t column = plan.places[value.column];
    values_[column] = &value;
    logged_[column] = value.kind == value_kind::unavailable ? journal::unavailable : known;
    if (value.kind != value_kind::unavailable || known != journal::set) return;
    warnings_.push_back(
        fmt::format("the redo does not hold a value of column {}, so the replica keeps what it had.",
                    table.columns[column].source_name));
  };
  for (const field& value : is_delete ? change.before : change.after)
    take(value, is_update || is_delete ? journal::seen : journal::set);
  sets_key_ = false;
  if (!is_update) return;
  for (const std::uint16_t index : change.changed) take(change.after[index], journal::set);
  sets_key_ = std::any_of(table.key.begin(), table.key.end(),
                          [&](std::size_t column) { return logged_[column] == journal::set; });
  if (!sets_key_) return;
  old_values_.assign(table.columns.size(), nullptr);
  for (const field& value : change.before) old_values_[plan.places[value.column]] = &value;
}

void journal_rows::check_key(const record& change, const replica_table& table) const {
  for (const std::size_t column : table.key) {
    if (has_value(values_[column]) && (!sets_key_ || has_value(old_values_[column]))) continue;
    const bool is_unlogged = change.op != operation::insert &&
                             (values_[column] == nullptr || (sets_key_ && old_values_[column] == nullptr));
    throw refusal(
        fmt::format("the change has no value for {}, which is in its key, so its row is not known. Cure: {}.",
                    table.columns[column].source_name,
                    is_unlogged ? "have Oracle log the key (supplemental logging), or name another with --key"
                                : "name a key that is never NULL with --key"));
  }
}

void journal_rows::put_head(const redo_position& at, std::string_view op, std::string_view row_id) {
  const auto put_text = [&](std::string_view text, storage form, value_kind kind) {
    if (text.empty() || sql_.put({form}, with_text({}, text, kind), *out_) == fit::none)
      put_cell(*out_, cell_kind::null);
  };
  put_cells(*out_, at.scn.value_or(0), op);
  put_text(at.time, storage::date, value_kind::date);
  put_text(at.user, storage::text, value_kind::text);
  put_text(row_id, storage::text, value_kind::text);
  put_cell(*out_, logged_);
}

bool journal_rows::put_value(const relation& source, const replica_table& table, std::size_t column,
                             const field* value) {
  if (!has_value(value)) {
    put_cell(*out_, cell_kind::null);
    return true;
  }
  const replica_column& target = table.columns[column];
  field given = source.columns[value->column].type_name.empty() ? typed_as(target, *value) : *value;
  // Keys are compared as they are spelled.
  std::string plain;
  const bool is_untyped = target.form.kind == storage::any;
  if (!target.old_key_name.empty() && (given.kind == value_kind::decimal || !is_untyped)) {
    given = as_key_part(given, {}, plain);
    if (is_untyped) given.kind = value_kind::text;
  }
  const fit result = sql_.put(target.form, given, *out_);
  if (result == fit::escaped) {
    warnings_.push_back(
        fmt::format("PostgreSQL's text cannot hold NUL, so column {} has U+FDD0 for it, and U+FDD1 "
                    "before a real U+FDD0 or U+FDD1.",
                    target.source_name));
  }
  return result != fit::none;
}

// For a value that was typed by its spelling alone, though the replica may know its column from an earlier
// run.
field journal_rows::typed_as(const replica_column& target, field value) {
  const auto is = [&](auto... kinds) { return ((value.kind == kinds) || ...); };
  const bool is_numeral = is(value_kind::text, value_kind::decimal);
  bool is_right = false;
  try {
    switch (target.form.kind) {
      case storage::number:
        if (is_numeral) return with_text(value, read_decimal(value.text(), room_), value_kind::decimal);
        break;
      case storage::float32:
      case storage::float64:
        if (is_numeral)
          return with_text(value, read_binary_float(value.text(), room_), value_kind::binary_float);
        break;
      case storage::text: is_right = is(value_kind::text); break;
      case storage::bytes: is_right = is(value_kind::bytes); break;
      case storage::boolean: is_right = is(value_kind::boolean); break;
      case storage::date: is_right = is(value_kind::date); break;
      case storage::timestamp: is_right = is(value_kind::timestamp); break;
      case storage::zoned:
      case storage::instant: is_right = is(value_kind::zoned_timestamp); break;
      case storage::interval: is_right = is(value_kind::day_second_interval); break;
      case storage::months: is_right = is(value_kind::year_month_interval); break;
      default: is_right = true;
    }
  } catch (const value_error&) {
    is_right = false;
  }
  if (is_right) return value;
  throw refusal(
      fmt::format("the dictionary lacks column {}, and its value is not spelled as the {} that the replica "
                  "has. Cure: give the dictionary of where this input starts, or carry it from run to run "
                  "with --state.",
                  target.source_name, storage_names[static_cast<int>(target.form.kind)]));
}

}  // namespace redoflow::database
