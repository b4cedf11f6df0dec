// Makes text from an adapter, a file or the command line short, and safe to show in any of the reports.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "pipeline/base/errors.hpp"

namespace redoflow::harness {

inline std::string excerpt(std::string_view text, std::size_t bytes_max = 400) {
  const std::string_view start = start_of_text(text, bytes_max);
  return printable(start) + (start.size() < text.size() ? "..." : "");
}

}  // namespace redoflow::harness
