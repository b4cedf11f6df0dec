// Refuses a command that would write over an input, a replica, a state, or another of its own outputs.
//
// Files are compared by what they are, not by how they are named, so links of both kinds are seen through.
#pragma once

#include <string>
#include <vector>

namespace redoflow::cli {

// An empty name is an option that was not given. "-" is standard input, or standard output.
struct file_uses {
  std::vector<std::string> inputs;   // Dictionaries and files of options too.
  std::vector<std::string> outputs;  // Plain files, and folders of them.
  std::string replica;               // The PATH of -o sqlite:PATH.
  std::string state;
};

// Throws usage_error.
void check_nothing_is_overwritten(const file_uses& files);

}  // namespace redoflow::cli
