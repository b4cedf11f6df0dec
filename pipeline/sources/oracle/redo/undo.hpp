// What an undo row cancels: one operation.
//
// For a plain change that is the newest live one with its ROW_ID. An operation on a row with large values is
// several rows, most with a placeholder for a ROW_ID, and still has only one undo row.
#pragma once

#include "grammar/dml_reader.hpp"
#include "pipeline/engine/transaction/change_log.hpp"

namespace redoflow {

class row_observer;

struct undo_match {
  enum class result { found, none, undecided };

  result outcome = result::none;
  position_range rows = {};
};

// `has_closing_rows` says that the input keeps INTERNAL rows.
undo_match find_undone(change_log& log, const row& undo, bool has_closing_rows);

// For a dump without ROLLBACK: whether the row has an undo row's form, and a change to cancel.
bool may_be_undo(change_log& log, const row& unmarked, grammar::dml_reader& reader);

void tell_of_undo(change_log& log, position_range undone, const row& undo, row_observer& observer);

}  // namespace redoflow
