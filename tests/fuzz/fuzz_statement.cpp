// Fuzzes the statement reader, the values, quote repair and the folding of large values.
//
// An input is a byte of options, then rows. A row is a byte for its role and ROW_ID, then its SQL_REDO. A row
// that is DDL changes the dictionary.
#include <algorithm>
#include <deque>
#include <iterator>
#include <string>

#include "grammar/quote_repair.hpp"
#include "parser/ddl/ddl.hpp"
#include "parser/lob/change_folder.hpp"
#include "tests/fuzz/lob_model.hpp"
#include "tests/fuzz/support.hpp"
#include "tests/fuzz/value_checks.hpp"

namespace redoflow::fuzz {
namespace {

const dictionary& every_type() {
  static const dictionary tables = [] {
    dictionary made;
    apply_ddl(
        made,
        "create table s.t (n number, f binary_float, g binary_double, v varchar2(9), u nvarchar2(9), w "
        "rowid, "
        "c clob, o nclob, r raw(9), b blob, j json, d date, ts timestamp, z timestamp with time zone, "
        "l timestamp with local time zone, i interval year to month, k interval day to second, y boolean, "
        "x xmltype)",
        {.object_id = 7});
    return made;
  }();
  return tables;
}

parser_options options_of(unsigned flags) {
  constexpr const char* charsets[] = {"AL32UTF8", "UTF8", "WE8MSWIN1252", "JA16SJIS"};
  parser_options options = {.db_charset = charsets[flags & 3], .repair_quotes = (flags & 4) != 0};
  if ((flags & 8) != 0) options.db_time_zone = "America/New_York";
  if ((flags & 16) != 0) options.timestamp_format = "DD/MM/RR HH:MI:SSXFF AM";
  if ((flags & 32) != 0)
    options.keep_column = [](const table_name&, std::string_view name) { return name.size() % 3 != 2; };
  options.limits.lob_gap = 4096;
  if ((flags & 128) != 0)
    options.limits = {.statement_bytes = 300, .columns = 3, .nesting = 2, .lob_bytes = 20, .lob_gap = 4};
  return options;
}

run_row row_of(unsigned flags, std::string_view sql) {
  constexpr std::string_view row_ids[] = {"", "AAAAAAAAAAAAAAAAAA", "AAAX4kAAMAAAB+7AAA",
                                          "AAAX4kAAMAAAB+7AAB"};
  return {static_cast<run_row::role>(flags & 7), sql, row_ids[flags >> 3 & 3], (flags & 32) == 0};
}

std::string describe(const parse_failure& failure) {
  require(!failure.expected.empty() && !failure.cure.empty(), "a failure has a cause and a cure");
  return fmt::format("{} at {} in {}: {}; {}", static_cast<int>(failure.cause), failure.offset_bytes,
                     failure.table.name, failure.expected, failure.cure) +
         "; " + failure.column;
}

std::string describe(const record& change) {
  std::string text = fmt::format("{} {}.{} {} {:d}{:d}{:d}", static_cast<int>(change.op),
                                 change.table->name.schema, change.table->name.name, change.row_id,
                                 change.has_unavailable, change.repaired, change.lost_time_of_day);
  for (const std::span<const field> image : {change.before, change.after}) {
    text += "\n";
    std::vector<bool> seen(change.table->columns.size());
    for (const field& value : image) {
      require(!seen.at(value.column), "an image has each column once");
      seen[value.column] = true;
      check_value(value);
      text.append(change.column_of(value).name).append(1, '=').append(1, 'a' + static_cast<int>(value.kind));
      if (value.kind != value_kind::null) text += value.text();
      text += ' ';
    }
  }
  for (const std::uint16_t index : change.changed)
    text += " changed " + change.column_of(change.after[index]).name;
  return text;
}

std::string parsed(engine& parser, std::string_view sql) {
  record change;
  const std::optional<parse_failure> failure = parser.parse(sql, change);
  require(!failure || failure->offset_bytes <= 2 * sql.size(),
          "a failure lies in its statement, or in the repaired one");
  return failure ? describe(*failure) : describe(change);
}

std::string folded(engine& parser, const std::vector<run_row>& rows) {
  change_folder folder(parser);
  std::vector<int> uses(rows.size());
  std::string text;
  for (held_change& change : folder.fold(rows, {})) {
    require(!change.rows.empty() && std::is_sorted(change.rows.begin(), change.rows.end()),
            "a change has rows, in order");
    for (const std::size_t row : change.rows) ++uses.at(row);
    text += fmt::format("rows {}: {}\n", fmt::join(change.rows, ","),
                        change.failure ? describe(*change.failure) : describe(change.to_record()));
    require(!change.failure || change.failed_row < rows.size(), "a failure names a row");
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool may_say_nothing = rows[i].does == run_row::role::end || rows[i].does == run_row::role::other ||
                                 (rows[i].does == run_row::role::lob && steps_of(rows[i].sql).empty());
    require(uses[i] == 1 || (uses[i] == 0 && may_say_nothing), "each row is in one change", text);
  }
  return text;
}

void check_repair(std::string_view sql) {
  const std::optional<std::string> repaired = grammar::repair_quotes(sql);
  if (!repaired) return;
  const auto single = [](std::string text) {
    text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == '\'' && b == '\''; }),
               text.end());
    return text;
  };
  require_same(single(*repaired), single(std::string(sql)), "a repair only doubles quotes");
}

void check_peek(std::string_view sql) {
  grammar::dml_reader reader;
  if (reader.read(sql)) return;
  const std::optional<grammar::qualified_name> peeked = grammar::peek_table(sql);
  const grammar::qualified_name read = grammar::split_table_name(reader.result().table->quoted_name);
  require(peeked && peeked->schema == read.schema && peeked->name == read.name,
          "peeking finds the same table", sql);
}

}  // namespace

void check_input(std::string_view input) {
  if (input.empty()) return;
  const parser_options options = options_of(static_cast<unsigned char>(input.front()));
  const grammar::reader_settings plain = {scan::available_kernels().back(), false};
  dictionary tables = every_type();
  std::deque<engine> warm;
  for (const scan::kernel* kernel : scan::available_kernels())
    warm.emplace_back(options, tables, grammar::reader_settings{kernel}, true);

  std::deque<exact_text> texts;
  std::vector<run_row> rows;
  for (const std::string_view part : parts_of(input.substr(1))) {
    if (part.empty()) continue;
    const run_row row = row_of(part.front(), texts.emplace_back(part.substr(1)).view());
    if (apply_ddl(tables, row.sql, {}).kind != ddl_kind::other) {
      for (engine& each : warm) each.set_dictionary(tables);
      continue;
    }
    rows.push_back(row);
    if (row.does != run_row::role::change) continue;
    engine cold(options, tables, plain);
    const std::string want = parsed(cold, row.sql);
    for (engine& each : warm) {
      require_same(parsed(each, row.sql), want, "kernels, fast rules and memory change nothing");
      if (want.find('\n') != std::string::npos)
        require_same(parsed(each, row.sql), want, "a prediction changes nothing");
    }
    check_peek(row.sql);
    if (options.repair_quotes) check_repair(row.sql);
  }
  engine cold(options, tables, plain);
  require_same(folded(warm.front(), rows), folded(cold, rows), "folding does not depend on the reader");
  check_against_model(rows);
}

}  // namespace redoflow::fuzz

REDOFLOW_FUZZ_TARGET
