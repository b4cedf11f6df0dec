#pragma once

#include <string_view>

#include "pipeline/sinks/file/file_output.hpp"

namespace redoflow::cli {

// A reader that has gone is no failure. Throws std::runtime_error.
inline void print_out(std::string_view text) {
  try {
    file_output("-").write(text);
  } catch (const output_closed&) {
    return;
  }
}

}  // namespace redoflow::cli
