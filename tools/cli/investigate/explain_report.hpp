// The fates of rows, for a terminal and for a program.
#pragma once

#include <string>

#include "tools/cli/investigate/report_words.hpp"
#include "tools/investigate/explain/row_fates.hpp"

namespace redoflow::cli {

std::string fates_as_text(const row_fates& found, const file_names& files);
std::string fates_as_json(const row_fates& found, const file_names& files);

}  // namespace redoflow::cli
