// Reads --config.
#pragma once

#include <string>
#include <vector>

namespace redoflow::cli {

struct config_entry {
  std::string section;  // Empty at the top.
  std::string key;
  std::vector<std::string> values;  // As they would stand on the command line.
  std::string place;                // File and line.
};

// Throws usage_error.
std::vector<config_entry> read_config_file(const std::string& path);

}  // namespace redoflow::cli
