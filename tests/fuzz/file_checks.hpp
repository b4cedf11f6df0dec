// What must hold for any input file, whatever its syntax.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/sources/oracle/redo/layout.hpp"

namespace redoflow::fuzz {

struct file_row {
  std::uint64_t line = 0;
  std::string sql;
  std::string cells;  // All of them, as text.
};

struct file_reading {
  std::optional<syntax> form;
  std::vector<file_row> rows;
  std::optional<std::string> failure;
};

// Reads a dump whole, from a slow pipe and from a file in small blocks, with several kernels, and requires
// the same rows each time. Also decodes its blocks, and tries it as a dictionary.
file_reading check_file(std::string_view bytes);

// Requires that a dump which was written to hold these texts gives them back.
void check_round_trip(std::string_view bytes, const std::vector<std::string_view>& texts);

}  // namespace redoflow::fuzz
