// Between the C interface's text and C++'s.
#pragma once

#include <string_view>

#include "redoflow/redoflow.h"

namespace redoflow::c {

// Neither gives a null pointer, which C's string functions do not take even with a size of 0.
inline redoflow_text text_of(std::string_view text) { return {text.empty() ? "" : text.data(), text.size()}; }
inline std::string_view view_of(redoflow_text text) { return {text.size == 0 ? "" : text.data, text.size}; }

}  // namespace redoflow::c
