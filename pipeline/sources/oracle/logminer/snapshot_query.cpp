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
  using grammar::spelling;
  const auto read = [&](const std::string& expression, std::size_t width, spelling form = spelling::quoted,
                        std::string_view function = "") {
    select(expression, width);
    layout.columns.push_back({described.name, form, function});
  };
  const auto read_formatted = [&](std::string_view mask, spelling form = spelling::quoted,
                                  std::string_view function = "") {
    read(mask.empty() ? fmt::format("TO_CHAR({})", name) : fmt::format("TO_CHAR({}, '{}')", name, mask),
         formatted_width, form, function);
  };
  // With a second column of the query, which is empty for NULL.
  const auto tell_empty_from_null = [&](spelling form, std::string_view when_empty) {
    select(fmt::format("CASE WHEN {} IS NOT NULL THEN 1 END", name), 4);
    layout.columns.back().form_when_empty = form;
    layout.columns.back().when_empty = when_empty;
  };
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
                 ? read(name, any_width, spelling::hex, "HEXTORAW")
                 : read(fmt::format("RAWTOHEX({})", name), 2 * length + 1, spelling::hex, "HEXTORAW");
    case column_type::date: return read_formatted(date_mask, spelling::date, "TO_DATE");
    case column_type::timestamp: return read_formatted(timestamp_mask, spelling::timestamp, "TO_TIMESTAMP");
    case column_type::timestamp_with_zone:
      return read_formatted(zoned_timestamp_mask, spelling::zoned_timestamp, "TO_TIMESTAMP_TZ");
    case column_type::timestamp_with_local_zone:
      return read_formatted(timestamp_mask, spelling::zoned_timestamp, "TO_TIMESTAMP_TZ");
    case column_type::interval_year_to_month:
      return read_formatted("", spelling::year_month_interval, "TO_YMINTERVAL");
    case column_type::interval_day_to_second:
      return read_formatted("", spelling::day_second_interval, "TO_DSINTERVAL");
    case column_type::boolean:
      return read(fmt::format("CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END", name), 4);
    case column_type::xml:
      return read(fmt::format("XMLSERIALIZE(CONTENT {} AS CLOB)", name), any_width, spelling::quoted,
                  "XMLType");
    case column_type::clob:
    case column_type::nclob:
      read(name, any_width);
      return tell_empty_from_null(spelling::empty_clob, "EMPTY_CLOB()");
    case column_type::blob:
      read(name, any_width, spelling::hex, "HEXTORAW");
      return tell_empty_from_null(spelling::empty_blob, "EMPTY_BLOB()");
    // The stream has no text for an object, and no query gives JSON's stored bytes.
    case column_type::json:
    case column_type::unknown:
      read("NULL", 4);
      return tell_empty_from_null(spelling::withheld, "Unsupported Type");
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
  made.layout.insert_start = fmt::format("insert into {}({}) values (", full_name, fmt::join(names, ","));
  made.query.sql += fmt::format(" FROM {} AS OF SCN TO_NUMBER(?) t{} ORDER BY t.ROWID", full_name,
                                table.last_row_id.empty() ? "" : " WHERE t.ROWID > ?");
  if (!table.last_row_id.empty()) made.query.binds.push_back(table.last_row_id);
  return made;
}

snapshot_query::snapshot_query(session& from, const source_table& described, const joining_table& table,
                               const selection& wanted, std::size_t fetch_rows, snapshot_layouts& layouts)
    : plan_(plan_for(described, table, wanted)),
      layout_number_(layouts.add(plan_.layout)),
      rows_(from.query(plan_.query, plan_.widths, fetch_rows)) {}

std::size_t snapshot_query::write_payload(std::string& payload) const {
  payload = fmt::format("{}:", layout_number_);
  const std::size_t values_start = payload.size();
  std::size_t place = 1;
  for (const fetched_column& each : plan_.layout.columns) {
    const std::string_view text = rows_[place++];
    const bool is_null =
        each.form_when_empty == grammar::spelling::null ? text.empty() : rows_[place++].empty();
    put_value(is_null ? std::nullopt : std::optional(text), payload);
  }
  std::size_t size = 0;
  plan_.layout.spell(std::string_view(payload).substr(values_start), [&](std::string_view part) {
    size += part.size() + std::count(part.begin(), part.end(), '"');
  });
  return size;
}

}  // namespace redoflow::capture
