// Lets a test state one value of one type, and what becomes of it, in one line.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "redoflow/parser.hpp"

namespace redoflow::value_test {

// The canonical text, or "error: ", what was expected, "; " and the cure. With no type there is no
// dictionary.
inline std::string outcome_of(std::string_view type, std::string_view value,
                              const parser_options& options = {}) {
  dictionary tables;
  if (!type.empty()) tables.put({.name = {"", "S", "T"}, .columns = {make_column("C", type)}});
  parser reader(options, tables);
  record change;
  const std::string sql = fmt::format(R"(insert into "S"."T"("C") values ({});)", value);
  const std::optional<parse_failure> failure = reader.parse(sql, change);
  return failure ? fmt::format("error: {}; {}", failure->expected, failure->cure)
                 : std::string(change.after[0].text());
}

inline bool is_error_with(const std::string& outcome, std::string_view words) {
  return outcome.starts_with("error: ") && outcome.find(words) != std::string::npos;
}

}  // namespace redoflow::value_test
