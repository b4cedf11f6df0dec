// What `redoflow sql` prints: the scripts that a DBA runs to get files that lose nothing.
#pragma once

#include <string_view>

namespace redoflow::cli {

extern const std::string_view dump_script;
extern const std::string_view dictionary_script;

}  // namespace redoflow::cli
