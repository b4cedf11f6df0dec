// The rules that hold for every option of every command, on the command line and in --config.
#pragma once

#include <string>

namespace CLI {
class App;
}

namespace redoflow::cli {

// Call this once all commands have been added. Afterwards an option that takes one value refuses a second,
// and a login is refused wherever it could become a file's name or a stored setting.
void enforce_option_rules(CLI::App& program);

// Says which argument no option took, without repeating any value, since that may be a password.
std::string describe_stray_argument(const CLI::App& program);

}  // namespace redoflow::cli
