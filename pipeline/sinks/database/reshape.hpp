// The DDL that gives a journal and its table of rows their shape.
#pragma once

#include "pipeline/sinks/database/dialect.hpp"
#include "pipeline/sinks/database/replica_table.hpp"

namespace redoflow::database {

void create_journal(connection& database, const dialect& sql, const replica_table& table);
// An index slows each append, so where it is not free, a journal gets it only when it is first read.
void index_journal(connection& database, const dialect& sql, const replica_table& table);
void create_rows_table(connection& database, const dialect& sql, const replica_table& table);

void reshape_journal(connection& database, const dialect& sql, const replica_table& from,
                     const replica_table& to);
void reshape_rows_table(connection& database, const dialect& sql, const replica_table& from,
                        const replica_table& to);

}  // namespace redoflow::database
