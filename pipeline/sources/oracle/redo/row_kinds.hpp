// What a row is, from LogMiner's operation or, failing that, from its text.
#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/model/row.hpp"

namespace redoflow {

// The OPERATION_CODE for an OPERATION, or unknown_code.
std::int16_t code_of_operation(std::string_view name);

// The OPERATION_CODE that a kind is written with, or unknown_code.
std::int16_t code_of_kind(row_kind kind);

row_kind classify_row(std::int16_t code, std::string_view sql, std::string_view info,
                      std::string_view status);

}  // namespace redoflow
