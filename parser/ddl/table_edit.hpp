// Applies the clauses of a CREATE TABLE or ALTER TABLE to one table's definition.
#pragma once

#include <string>

#include "grammar/ddl.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow {

// Returns why the first clause that contradicts `edited` does so, or nothing. The other clauses still apply.
// `tables` is asked for the type of a column that only has a foreign key.
std::string edit_table(table& edited, const grammar::ddl::statement& statement, const dictionary& tables);

}  // namespace redoflow
