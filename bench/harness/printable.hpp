// Makes text from an adapter, a file or the command line safe to show in any of the reports.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace redoflow::harness {

// Valid UTF-8 on one line: control characters and stray bytes become \xNN, and long text is cut.
std::string printable(std::string_view text, std::size_t bytes_max = 400);

}  // namespace redoflow::harness
