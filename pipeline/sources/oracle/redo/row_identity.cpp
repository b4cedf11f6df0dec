#include "pipeline/sources/oracle/redo/row_identity.hpp"

#include <algorithm>
#include <vector>

#include "grammar/dml_reader.hpp"
#include "grammar/lob_reader.hpp"
#include "parser/table_plan.hpp"
#include "parser/values/text.hpp"

namespace redoflow {
namespace {

std::optional<std::string> value_of(const grammar::item& value, const grammar::dml_statement& statement) {
  using grammar::spelling;
  if (value.form == spelling::null) return "";
  const bool is_stand_in = value.form == spelling::empty_clob || value.form == spelling::empty_blob ||
                           value.form == spelling::withheld ||
                           statement.text_of(value) == extended_string_marker;
  return is_stand_in ? std::nullopt : std::optional(std::string(statement.text_of(value)));
}

}  // namespace

std::string_view opening_statement(row_kind kind, std::string_view sql, std::string& room) {
  if (kind == row_kind::xml_begin) return grammar::xml_begin_statement(sql);
  if (kind == row_kind::extended_begin) {
    scratch unquoted;
    const std::optional<std::string_view> quoted = grammar::read_extended_begin(sql);
    return room = quoted ? join_parts(*quoted, unquoted) : "";
  }
  std::vector<grammar::lob_step> steps;
  if (kind == row_kind::lob) grammar::read_lob_block(sql, steps);
  return !steps.empty() && steps.front().action == grammar::lob_step::kind::locate ? steps.front().text : "";
}

row_identity::row_identity(const row& source) {
  std::string room;
  grammar::dml_reader reader;
  const std::string_view sql =
      is_change(source.kind) ? source.sql() : opening_statement(source.kind, source.sql(), room);
  if (sql.empty() || reader.read(sql)) return;
  const grammar::dml_statement& statement = reader.result();
  for (const grammar::item& each : statement.where) {
    if (const std::optional<std::string> value = value_of(each, statement))
      values_.emplace(statement.table->column_name(each.column), *value);
  }
  for (const grammar::item& each : statement.assigned) {
    const std::string column(statement.table->column_name(each.column));
    assignment& made = assigned_[column];
    if (is_change(source.kind)) made.value = value_of(each, statement);
    if (const auto old = values_.find(column); old != values_.end()) made.old_value = old->second;
    // A set list alone does not say what a column held before.
    if (made.value && (source.kind == row_kind::insert || made.old_value))
      values_.emplace(column, *made.value);
  }
}

bool row_identity::has_stand_in() const {
  return std::any_of(assigned_.begin(), assigned_.end(), [](const auto& each) { return !each.second.value; });
}

bool row_identity::agrees_with(const row_identity& other) const {
  return std::all_of(values_.begin(), values_.end(), [&](const auto& value) {
    const auto ours = values_.equal_range(value.first);
    const auto theirs = other.values_.equal_range(value.first);
    return theirs.first == theirs.second ||
           std::find_first_of(ours.first, ours.second, theirs.first, theirs.second) != ours.second;
  });
}

}  // namespace redoflow
