#include "tools/cli/capture/login_options.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/clients/odbc/odbc_connection.hpp"
#include "pipeline/sources/oracle/dump/byte_stream.hpp"

namespace redoflow::cli {
namespace {

std::string read_password(const std::string& file) {
  if (file.empty()) {
    const char* given = std::getenv("REDOFLOW_ORACLE_PASSWORD");  // NOLINT(concurrency-mt-unsafe)
    return given != nullptr ? given : "";
  }
  // The name is not shown, since it may be the password itself.
  if (access(file.c_str(), R_OK) != 0) {
    throw usage_error("--password-file: cannot open the file: " + system_reason() +
                      ". Cure: name a file whose first line is the password.");
  }
  check_readable(file);
  std::string line;
  std::getline(std::ifstream(file), line);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

// Nothing that is given here is repeated in a message, since it may be a password in the wrong place.
void check_holds_no_password(const capture::login& as) {
  constexpr std::string_view cure =
      " Cure: give the password in REDOFLOW_ORACLE_PASSWORD or with --password-file.";
  if (as.database.find('@') != std::string::npos || as.user.find('/') != std::string::npos)
    throw usage_error("--oracle takes only the address, and --user only the name." + std::string(cure));
  for (const std::string_view option : as.options) {
    const std::size_t equals = option.find('=');
    const std::string_view keyword = scan::trim(option.substr(0, equals));
    if (equals == std::string_view::npos || keyword.find(';') != std::string_view::npos)
      throw usage_error("--odbc-option: expected KEYWORD=VALUE");
    if (scan::equal_any_case(keyword, "PWD") || scan::equal_any_case(keyword, "Password"))
      throw usage_error("--odbc-option would show the password to other users." + std::string(cure));
  }
}

}  // namespace

void add_login_options(CLI::App& command, login_choices& choices) {
  option_group group(command, "Oracle");
  group.text("--oracle", "ADDRESS", choices.as.database,
             "HOST:PORT/SERVICE or a TNS name; of the root, in a CDB");
  group.text("--user", "NAME", choices.as.user,
             "Its password is in REDOFLOW_ORACLE_PASSWORD (a wallet's user)");
  group.text("--password-file", "FILE", choices.password_file, "Or in this file's first line");
  group.text("--odbc-driver", "NAME", choices.as.driver,
             "Its name in odbcinst.ini, or its path (Oracle's there)");
  group.repeated("--odbc-option", "KEYWORD=VALUE", choices.as.options, "For the driver; repeatable");
  group.duration("--call-timeout", choices.as.call_timeout,
                 "Cancel a call that stays silent for this long (30m)");
}

capture::login complete_login(const login_choices& choices) {
  capture::login as = choices.as;
  if (as.database.empty()) throw usage_error("name the database with --oracle HOST:PORT/SERVICE");
  check_holds_no_password(as);
  check_names_differ("--odbc-option", as.options);
  as.password = read_password(choices.password_file);
  if (as.user.empty() != as.password.empty()) {
    throw usage_error(as.user.empty()
                          ? "there is a password, but no --user"
                          : "--user needs a password, in REDOFLOW_ORACLE_PASSWORD or --password-file");
  }
  capture::prepare_odbc();
  return as;
}

std::string only_pdb(const selection_options& selecting) {
  if (selecting.pdbs.size() > 1)
    throw usage_error("--pdb: one run serves one PDB; start another for the next");
  std::string name = selecting.pdbs.empty() ? "" : selecting.pdbs.front();
  std::transform(name.begin(), name.end(), name.begin(), scan::to_upper);
  return name;
}

}  // namespace redoflow::cli
