// What to do about each of Oracle's errors.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>

#include "pipeline/clients/odbc/connection.hpp"

namespace redoflow::capture {

enum class remedy {
  none,
  wait,            // The server is away. Try again for as long as it takes.
  retry,           // A few times, and then give up.
  smaller_window,  // As `retry`, with fewer SCNs at once.
  newer_snapshot,
};

remedy remedy_for(const oracle_error& error);
bool has_code(const oracle_error& error, std::initializer_list<int> any_of);

// False when `work` fails with one of the expected ORA numbers. Any other error is thrown on.
bool succeeds(const std::function<void()>& work, std::initializer_list<int> expected);

// Oracle's words, and the cure.
std::string explain(const oracle_error& error);

}  // namespace redoflow::capture
