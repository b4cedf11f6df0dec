// One change's opposite, as a PL/SQL block that fails unless it touches exactly one row.
//
// An update or a delete finds its row by the key and by the values that the change left, so it fails on a row
// that has been changed since.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/formats/record_format.hpp"
#include "pipeline/model/conversions.hpp"
#include "tools/investigate/undo/oracle_literal.hpp"

namespace redoflow::undo {

// For a change that cannot be reversed exactly.
struct refusal {
  std::string message;  // Follows the row's place: ", column KG: cause. Cure: ..."
};

struct reversal {
  std::string block;  // Empty when the selection leaves out all that an update set.
  std::string schema;
  std::vector<std::string> null_columns;    // The columns that get NULL back.
  std::vector<std::string> restored_times;  // The columns that get a date or a timestamp back.
  bool has_time = false;
  bool has_local_time = false;  // A TIMESTAMP WITH LOCAL TIME ZONE.
};

// Throws refusal.
reversal reversal_of(const origin& from, const record& change, const selection& wanted, spelled_zones& zones);

// Null when the image does not name the column.
const field* find_field(const record& change, std::span<const field> image, std::string_view name);

}  // namespace redoflow::undo
