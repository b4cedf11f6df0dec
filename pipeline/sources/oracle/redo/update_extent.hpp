// Where the update begins that an undo row cancels.
//
// Without its closing row, nothing in a statement's rows says where it ends: the parts before the last may be
// of the same statement, or of an earlier one that stays. So each is weighed against the undo's set list,
// which names the columns that the statement changed, with the values that they go back to.
#pragma once

#include <optional>

#include "pipeline/sources/oracle/redo/operation_parts.hpp"

namespace redoflow {

// `last` is the update's newest row. `has_closing_rows` says that the input keeps INTERNAL rows. Gives
// nothing where the rows cannot decide.
std::optional<held_rows::place> first_row_of_update(const undo_view& rows, held_rows::place last,
                                                    bool has_closing_rows);

}  // namespace redoflow
