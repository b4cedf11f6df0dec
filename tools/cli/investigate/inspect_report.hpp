// An inspection, for a terminal and for a program.
#pragma once

#include <string>

#include "tools/cli/investigate/report_words.hpp"
#include "tools/investigate/inspect/inspection.hpp"

namespace redoflow::cli {

std::string inspection_as_text(const inspection& found, const file_names& files);
std::string inspection_as_json(const inspection& found, const file_names& files);

}  // namespace redoflow::cli
