// The statements of a user's own dump. Nobody knows their true values, so redoflow's stand in.
#pragma once

#include <cstdint>
#include <string>

#include "bench/harness/statement_set.hpp"

namespace redoflow::harness {

struct user_dump {
  std::string path;
  std::string dictionary_path;  // May be empty.
};

// Takes inserts, updates and deletes from the start of the dump until they hold `sql_bytes`, reading it with
// `executable`. Gives the number of those left out because redoflow refuses them.
std::uint64_t read_user_dump(const user_dump& dump, std::uint64_t sql_bytes, const std::string& executable,
                             double patience_seconds, statement_set& set);

}  // namespace redoflow::harness
