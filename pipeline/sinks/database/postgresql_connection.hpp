// A connection to PostgreSQL, through libpq.
#pragma once

#include "pipeline/sinks/database/dialect.hpp"

namespace redoflow::database {

// Throws usage_error, without a word of the URL.
void check_postgresql_url(const std::string& url);

// A statement's input comes as one array of text for each column: $1, $2 and so on.
std::unique_ptr<connection> connect_to_postgresql(const std::string& url);

}  // namespace redoflow::database
