#include <type_traits>

#include "tools/bindings/python/native/run.hpp"

namespace redoflow::python {
namespace {

template <typename Number>
void convert(nb::handle from, Number& to) {
  to = nb::cast<Number>(from);
}

void convert(nb::handle from, std::optional<std::uint64_t>& to) { to = nb::cast<std::uint64_t>(from); }

// Texts come as bytes, since a file's name need not be UTF-8.
void convert(nb::handle from, std::string& to) {
  const auto bytes = nb::cast<nb::bytes>(from);
  to.assign(bytes.c_str(), bytes.size());
}

// Choices come as their places in the enumeration.
template <typename Choice>
requires std::is_enum_v<Choice>
void convert(nb::handle from, Choice& to) { to = static_cast<Choice>(nb::cast<int>(from)); }

template <typename Item>
void convert(nb::handle from, std::vector<Item>& to) {
  to.clear();
  for (const nb::handle each : from) convert(each, to.emplace_back());
}

}  // namespace

stream_options read_options(const nb::dict& given, std::vector<std::string>& warnings) {
  const auto take = [&](const char* name, auto& to) {
    if (given.contains(name)) convert(nb::object(given[name]), to);
  };
  stream_options options;
  parser_options& parsing = options.parsing;
  std::vector<std::string> dictionaries;
  take("mode", options.mode);
  take("files", options.files);
  take("sql", options.statements);
  take("dictionary", dictionaries);
  take("encoding", options.encoding);
  take("input_format", options.syntax.format);
  take("separator", options.syntax.separator);
  take("crlf_in_values", options.syntax.crlf_in_values);
  take("db_charset", parsing.db_charset);
  take("db_time_zone", parsing.db_time_zone);
  take("db_national_charset", parsing.db_national_charset);
  take("date_language", parsing.date_language);
  take("date_format", parsing.date_format);
  take("timestamp_format", parsing.timestamp_format);
  take("timestamp_tz_format", parsing.timestamp_tz_format);
  take("year_pivot", parsing.year_pivot);
  take("repair_quotes", parsing.repair_quotes);
  take("max_statement_size", parsing.limits.statement_bytes);
  take("max_columns", parsing.limits.columns);
  take("max_nesting", parsing.limits.nesting);
  take("max_lob_gap", parsing.limits.lob_gap);
  take("max_lob_size", parsing.limits.lob_bytes);
  take("pdb", options.pdbs);
  take("table", options.tables);
  take("exclude_table", options.exclude_tables);
  take("columns", options.columns);
  take("exclude_columns", options.exclude_columns);
  take("case_sensitive", options.case_sensitive);
  take("operations", options.operations);
  take("from_scn", options.from_scn);
  take("to_scn", options.to_scn);
  take("from_time", options.from_time);
  take("to_time", options.to_time);
  take("unsupported", options.unsupported);
  take("on_error", options.skip_errors);
  take("allow_gaps", options.allow_gaps);
  take("assume_committed", options.assume_committed);
  take("include_sql", options.include_sql);
  take("threads", options.threads);
  take("memory_limit", options.memory_limit);
  take("spill_dir", options.spill_dir);

  if (!dictionaries.empty()) {
    const released_lock released;
    options.definitions = read_dictionary(dictionaries, options.encoding, &warnings);
  }
  return options;
}

}  // namespace redoflow::python
