#include "pipeline/transaction/row_identity.hpp"

#include <algorithm>
#include <vector>

#include "grammar/lob_reader.hpp"
#include "parser/values/text.hpp"

namespace redoflow {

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
  if (!is_change(source.kind) && !statement.assigned.empty()) {
    written_column_ = statement.table->column_name(statement.assigned.front().column);
  }
  const auto add = [&](const grammar::item& each) {
    values_.emplace(statement.table->column_name(each.column), statement.text_of(each));
  };
  std::for_each(statement.where.begin(), statement.where.end(), add);
  // A set list alone does not say what a column held before, and a LOB's own value names no row.
  for (const grammar::item& each : statement.assigned) {
    const bool is_key_like =
        grammar::has_quoted_payload(each.form) || each.form == grammar::spelling::bare_number;
    if (is_key_like &&
        (source.kind == row_kind::insert || values_.contains(statement.table->column_name(each.column))))
      add(each);
  }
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
