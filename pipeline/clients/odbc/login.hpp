// Whom to connect to, and as whom.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace redoflow::capture {

struct login {
  std::string database;  // A TNS name, or HOST:PORT/SERVICE.
  std::string user;      // Empty: from a wallet.
  std::string password;
  std::string driver;                // Empty: the one that is installed for Oracle.
  std::vector<std::string> options;  // KEYWORD=VALUE, for the driver.
  std::chrono::milliseconds call_timeout = std::chrono::minutes(30);
};

}  // namespace redoflow::capture
