// What holds for a row's key in every format.
#pragma once

#include <string>

#include "pipeline/model/selection.hpp"
#include "redoflow/record.hpp"

namespace redoflow {

// Throws unfit_value when a column of the table's key is projected away.
void require_selected_key(const record& change, const selection& wanted);

// Readers compare keys as bytes, so each number gets one spelling: 1.0 and 1E+0 give 1. The result may point
// into `room`.
field as_key_part(const field& value, const column& described, std::string& room);

}  // namespace redoflow
