#include "bench/harness/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace redoflow::harness {

std::string align_rows(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (std::size_t row = 1; row < rows.size(); ++row) {
      if (column < rows[row].size())
        widths[column] = std::max(widths[column], character_count(rows[row][column]));
    }
    if (widths[column] > 0) widths[column] = std::max(widths[column], character_count(rows[0][column]));
  }
  std::string out;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - character_count(row[column]), ' ');
      out += "  " + (alignment[column] == '<' ? row[column] + padding : padding + row[column]);
    }
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
  }
  return out;
}

std::string figure(double number) {
  return fmt::format("{:.{}f}", number, number >= 99.95 ? 0 : number >= 9.995 ? 1 : number >= 0.1 ? 2 : 3);
}

std::size_t character_count(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace redoflow::harness
