// Judges a dump's last row when it has no line end: the file may merely lack one, or be cut inside the row.
#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/sources/oracle/redo/layout.hpp"

namespace redoflow {

enum class last_row : std::uint8_t {
  whole,  // More bytes could not change what it says. Also a damaged row, which its reader will refuse.
  doubtful,
  cut,
};

// For CSV and JSON Lines. `text` needs slack. `before` is the end of the text before it, and may be empty.
last_row judge_last_row(std::string_view text, std::string_view before, const file_layout& layout);

}  // namespace redoflow
