// --table as a condition for the server. It may let more through, since the client's own filter follows.
#pragma once

#include <string_view>

#include "pipeline/clients/odbc/connection.hpp"
#include "pipeline/model/selection.hpp"

namespace redoflow::capture {

// Appends a condition in brackets on the two columns, and its binds.
void add_table_condition(const selection_options& wanted, std::string_view schema_column,
                         std::string_view table_column, statement& query);

}  // namespace redoflow::capture
