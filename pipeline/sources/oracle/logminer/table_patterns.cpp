#include "pipeline/sources/oracle/logminer/table_patterns.hpp"

#include <fmt/format.h>

#include "grammar/scan/characters.hpp"

namespace redoflow::capture {
namespace {

// The schema's pattern and the table's. Beyond ASCII the server may see letter case and the size of a
// character in another way, so there `%` stands in.
std::vector<std::string> like_patterns(std::string_view given, bool minds_case) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const bool is_escaped = given[i] == '\\' && i + 1 < given.size();
    const char c = given[is_escaped ? ++i : i];
    if (c == '.' && !is_escaped && parts.size() == 1) {
      parts.emplace_back();
    } else if (static_cast<unsigned char>(c) >= 0x80) {
      parts.back() += '%';
    } else if (c != '"' || is_escaped) {
      if (c == '\\' || (is_escaped && (c == '%' || c == '_'))) parts.back() += '\\';
      parts.back() += minds_case ? c : scan::to_upper(c);
    }
  }
  if (parts.size() == 1) parts.insert(parts.begin(), "%");
  return parts;
}

}  // namespace

void add_table_condition(const selection_options& wanted, std::string_view schema_column,
                         std::string_view table_column, statement& query) {
  if (wanted.tables.empty()) {
    query.sql += fmt::format("({} NOT IN ('SYS', 'SYSTEM'))", schema_column);
    return;
  }
  const auto like = [&](std::string_view column) {
    return fmt::format(R"({} LIKE ? ESCAPE '\')",
                       wanted.case_sensitive ? std::string(column) : fmt::format("UPPER({})", column));
  };
  const std::string one = fmt::format("({} AND {})", like(schema_column), like(table_column));
  query.sql += fmt::format("({})", fmt::join(std::vector(wanted.tables.size(), one), " OR "));
  for (const std::string& pattern : wanted.tables) {
    for (std::string& part : like_patterns(pattern, wanted.case_sensitive))
      query.binds.push_back(std::move(part));
  }
}

}  // namespace redoflow::capture
