#include "pipeline/sources/oracle/logminer/snapshot_query.hpp"

#include <fmt/format.h>

namespace redoflow::capture {

void snapshot_query::plan::add(const column& described, std::size_t length) {
  constexpr std::size_t formatted_width = 80;
  constexpr std::size_t hex_length_max = 2000;  // RAWTOHEX takes no more; the driver then makes the hex.
  const std::string name = "t." + quoted_name(described.name);
  const auto select = [&](const std::string& expression, std::size_t width) {
    query.sql.append(", ").append(expression);
    widths.push_back(width);
  };
  const auto read = [&](const std::string& expression, std::size_t width, std::string_view function = "") {
    select(expression, width);
    values.push_back(function.empty() ? spelling{"'", "'"} : spelling{fmt::format("{}('", function), "')"});
  };
  const auto read_formatted = [&](std::string_view mask, std::string_view function = "") {
    read(mask.empty() ? fmt::format("TO_CHAR({})", name) : fmt::format("TO_CHAR({}, '{}')", name, mask),
         formatted_width, function);
  };
  const auto tell_empty_from_null = [&](std::string_view when_empty) {
    select(fmt::format("CASE WHEN {} IS NOT NULL THEN 1 END", name), 4);
    values.back().when_empty = when_empty;
    values.back().has_null_flag = true;
  };
  static const std::string date_end = fmt::format("', '{}')", date_mask);
  const bool is_long = described.type_name.starts_with("LONG");

  switch (described.type) {
    // Without a mask, a number of 40 digits would be rounded.
    case column_type::number: return read_formatted("TM9");
    case column_type::binary_float:
    case column_type::binary_double: return read_formatted("");
    case column_type::text:
    case column_type::national_text: return read(name, is_long ? any_width : 3 * length + 1);
    case column_type::row_id: return read(fmt::format("CAST({} AS VARCHAR2(4000))", name), 4000);
    case column_type::raw:
      return is_long || length > hex_length_max
                 ? read(name, any_width, "HEXTORAW")
                 : read(fmt::format("RAWTOHEX({})", name), 2 * length + 1, "HEXTORAW");
    case column_type::date:
      read_formatted(date_mask, "TO_DATE");
      values.back().after = date_end;
      return;
    case column_type::timestamp: return read_formatted(timestamp_mask, "TO_TIMESTAMP");
    case column_type::timestamp_with_zone: return read_formatted(zoned_timestamp_mask, "TO_TIMESTAMP_TZ");
    case column_type::timestamp_with_local_zone: return read_formatted(timestamp_mask, "TO_TIMESTAMP_TZ");
    case column_type::interval_year_to_month: return read_formatted("", "TO_YMINTERVAL");
    case column_type::interval_day_to_second: return read_formatted("", "TO_DSINTERVAL");
    case column_type::boolean:
      return read(fmt::format("CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END", name), 4);
    case column_type::xml:
      return read(fmt::format("XMLSERIALIZE(CONTENT {} AS CLOB)", name), any_width, "XMLType");
    case column_type::clob:
    case column_type::nclob: read(name, any_width); return tell_empty_from_null("EMPTY_CLOB()");
    case column_type::blob: read(name, any_width, "HEXTORAW"); return tell_empty_from_null("EMPTY_BLOB()");
    // The stream has no text for an object, and no query gives JSON's stored bytes.
    case column_type::json:
    case column_type::unknown: read("NULL", 4); return tell_empty_from_null("Unsupported Type");
  }
}

snapshot_query::plan snapshot_query::plan_for(const source_table& described, const joining_table& table,
                                              const selection& wanted) {
  // An index-organized table's ROWID holds its key, and is long.
  plan made = {.query = {"SELECT CAST(t.ROWID AS VARCHAR2(4000))", {std::to_string(table.scn)}},
               .widths = {4000}};
  std::vector<const column*> columns;
  for (const column& each : described.definition.columns) {
    if (!each.is_virtual && described.readable_columns.contains(each.name)) columns.push_back(&each);
  }
  // An insert must name a column, even when none is wanted.
  std::vector<std::string> names;
  for (const column* each : columns) {
    if (!wanted.has_column(described.definition.name, each->name) &&
        (each != columns.back() || !names.empty()))
      continue;
    made.add(*each, described.readable_columns.at(each->name));
    names.push_back(quoted_name(each->name));
  }
  const std::string full_name = quoted_name(table.schema) + "." + quoted_name(table.name);
  made.insert_start = fmt::format("insert into {}({}) values (", full_name, fmt::join(names, ","));
  made.query.sql += fmt::format(" FROM {} AS OF SCN TO_NUMBER(?) t{} ORDER BY t.ROWID", full_name,
                                table.last_row_id.empty() ? "" : " WHERE t.ROWID > ?");
  if (!table.last_row_id.empty()) made.query.binds.push_back(table.last_row_id);
  return made;
}

snapshot_query::snapshot_query(session& from, const source_table& described, const joining_table& table,
                               const selection& wanted, std::size_t fetch_rows)
    : plan_(plan_for(described, table, wanted)), rows_(from.query(plan_.query, plan_.widths, fetch_rows)) {}

void snapshot_query::write_insert(std::string& sql) const {
  sql = plan_.insert_start;
  std::size_t place = 1;
  for (const spelling& value : plan_.values) {
    std::string_view text = rows_[place++];
    if (value.has_null_flag && rows_[place++].empty()) {
      sql += "NULL";
    } else if (text.empty()) {
      sql += value.when_empty;
    } else {
      sql += value.before;
      for (std::size_t quote = 0; (quote = text.find('\'')) != std::string_view::npos;
           text.remove_prefix(quote + 1))
        sql.append(text, 0, quote + 1).append("'");
      sql.append(text).append(value.after);
    }
    sql += ',';
  }
  sql.back() = ')';
  sql += ';';
}

}  // namespace redoflow::capture
