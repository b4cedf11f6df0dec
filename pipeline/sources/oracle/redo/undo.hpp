// Finds the one operation that an undo row cancels.
//
// For a plain change that is the newest live one with its ROW_ID. An operation on a row with large values is
// several rows, most with a placeholder for a ROW_ID, and still has only one undo row.
#pragma once

#include "grammar/dml_reader.hpp"
#include "pipeline/model/log_rules.hpp"

namespace redoflow {

// `has_closing_rows` says that the input keeps INTERNAL rows.
undo_match find_undone(held_rows& log, const row& undo, bool has_closing_rows);

// For a dump without ROLLBACK: whether the row has an undo row's form, and a change to cancel.
bool may_be_undo(held_rows& log, const row& unmarked, grammar::dml_reader& reader);

}  // namespace redoflow
