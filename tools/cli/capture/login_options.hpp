// The options that say how to reach Oracle.
#pragma once

#include <string>

#include "pipeline/clients/odbc/login.hpp"
#include "pipeline/model/selection.hpp"
#include "tools/cli/option_group.hpp"

namespace redoflow::cli {

struct login_choices {
  capture::login as;
  std::string password_file;
};

void add_login_options(CLI::App& command, login_choices& choices);

// With its password. Both throw usage_error. Call this before any other thread starts.
capture::login complete_login(const login_choices& choices);
// The one that --pdb names, as Oracle spells it; empty when none is named.
std::string only_pdb(const selection_options& selecting);

}  // namespace redoflow::cli
