// Chooses the names of a replica's tables and columns: the source's, unless one is too long or is taken.
// Names that differ only in case count as one, as they do in SQLite.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "pipeline/sinks/database/replica_table.hpp"

namespace redoflow::database {

using tables_by_id = std::map<std::int64_t, shared_table>;

// `stem` and `suffix` joined, or else the stem cut and numbered. `given_up` is the name that it replaces.
std::string free_table_name(const tables_by_id& tables, std::string stem, std::string_view suffix,
                            std::size_t bytes_max, std::string_view given_up = {});
std::string free_column_name(const replica_table& table, std::string_view stem, std::string_view suffix,
                             std::size_t bytes_max);

}  // namespace redoflow::database
