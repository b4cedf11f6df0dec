// Aligned columns and short figures, for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace redoflow::harness {

// `alignment` has '<' or '>' for each column. Columns that are empty below the heading are left out.
std::string align_rows(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

// About three significant digits, with no exponent: 1234, 56.7, 0.89.
std::string figure(double number);

std::size_t character_count(std::string_view utf8);

}  // namespace redoflow::harness
