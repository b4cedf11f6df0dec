// Reads --dictionary: an export of ALL_TAB_COLS in any dump format, or a script of DDL.
#pragma once

#include <string>
#include <vector>

#include "redoflow/dictionary.hpp"

namespace redoflow {

// Adds the file's tables, and gives warnings. Throws usage_error when the file cannot be opened, and
// std::runtime_error when it is refused.
std::vector<std::string> load_dictionary(const std::string& path, const std::string& encoding,
                                         dictionary& tables);

}  // namespace redoflow
