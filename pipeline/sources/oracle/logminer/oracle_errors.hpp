// What to do about each of Oracle's errors.
#pragma once

#include <string>

#include "pipeline/clients/odbc/connection.hpp"

namespace redoflow::capture {

enum class remedy {
  none,
  wait,            // The server is away. Try again for as long as it takes.
  retry,           // Some times, and then give up.
  smaller_window,  // Likewise.
  newer_snapshot,
};

remedy remedy_for(const oracle_error& error);
bool has_code(const oracle_error& error, int code);

// Oracle's words, and the cure.
std::string explain(const oracle_error& error);

}  // namespace redoflow::capture
