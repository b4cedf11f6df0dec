// What the files for PostgreSQL share.
#pragma once

#include "pipeline/sinks/database/dialect.hpp"

namespace redoflow::database {

// Throws usage_error, which quotes no part of the URL.
void check_postgresql_url(const std::string& url);
// A statement's input comes as one array of text for each column: $1, $2 and so on.
std::unique_ptr<connection> connect_to_postgresql(const std::string& url, access wanted);

std::unique_ptr<server_features> postgresql_features(const dialect& sql);

// As pg_type names it.
const char* base_type(const column_form& form);

// It means the same whatever standard_conforming_strings is.
inline std::string postgresql_text(std::string_view text) {
  std::string literal = "E'";
  for (const char c : text) literal.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return literal + '\'';
}

// The functions that give a table's history.
struct history_function {
  std::string name;       // Quoted, and without its schema.
  std::string arguments;  // In brackets.
  std::string result;
  std::string body;
};
// `order` has the columns of the current rows, whose order as_of follows. Without `with_bodies` it is cheap.
std::vector<history_function> history_functions(const dialect& sql, const table_shape& table,
                                                const std::vector<std::string>& order, bool with_bodies);
// What those call, and the mapping between SCNs and times.
std::string history_helpers(const std::string& home_schema);

}  // namespace redoflow::database
